#include "plugin/kernels/graph/anchors.h"

#include "plugin/kernels/nests/channelwise.h"
#include "plugin/kernels/nests/map.h"
#include "plugin/kernels/nests/product.h"
#include "plugin/kernels/nests/reduce.h"

enum { Input, Weights, Bias, InputZero, WeightZero };

static const int64_t *sizesOf(const Node *node, int input) {
  return node->inputs[input]->tensor.shape.sizes;
}

static bool addsUp(const Axis *axis) {
  return axis->taps > 0 && axis->stride > 0 && axis->dilation > 0 && axis->before >= 0 &&
         axis->after >= 0 && paddedSize(axis) >= spanOf(axis) &&
         axis->outputs == ((paddedSize(axis) - spanOf(axis)) / axis->stride) + 1;
}

// The taps are those of the pool's kernel attribute, or two axes of the weights from `firstTap` on.
static bool readWindow(const Node *node, int firstTap, Window *w) {
  int64_t taps[2], pad[4], stride[2], dilation[2] = {1, 1};
  if (firstTap < 0) {
    opIntegers(node->op, "kernel", taps, 2);
  } else {
    opIntegers(node->op, "dilation", dilation, 2);
    taps[0] = sizesOf(node, Weights)[firstTap];
    taps[1] = sizesOf(node, Weights)[firstTap + 1];
  }
  opIntegers(node->op, "pad", pad, 4);
  opIntegers(node->op, "stride", stride, 2);
  const int64_t *in = sizesOf(node, Input), *out = node->tensor.shape.sizes;
  *w = (Window){in[0],
                in[3],
                {in[1], out[1], taps[0], stride[0], dilation[0], pad[0], pad[1]},
                {in[2], out[2], taps[1], stride[1], dilation[1], pad[2], pad[3]}};
  return in[0] == out[0] && addsUp(&w->y) && addsUp(&w->x);
}

static bool knownNow(const Node *node) {
  while (node->role == RoleView)
    node = node->inputs[0];
  return node->role == RoleConstant;
}

// f32 throughout, or i8 by constant i8 into i32. Float zero points can only be zero.
static bool takesFactors(const Node *node, int firstZero) {
  Element input = node->inputs[Input]->tensor.element, result = node->tensor.element;
  if (node->inputs[Weights]->tensor.element != input)
    return false;
  if (input == ElementF32)
    return result == ElementF32;
  return input == ElementI8 && result == ElementI32 && knownNow(node->inputs[Weights]) &&
         hasConstant(node, firstZero) && hasConstant(node, firstZero + 1);
}

static bool takesBias(const Node *node) {
  const Node *bias = node->inputs[Bias];
  return bias->tensor.element == node->tensor.element &&
         (sizeOf(bias) == 1 || sizeOf(bias) == node->tensor.shape.sizes[3]);
}

static int64_t zeroPoint(const Node *node, int input) {
  return isFloat(node->tensor.element) ? 0 : (int64_t)scalarInput(node, input);
}

static View broadcastBias(const Node *node) {
  View bias = node->inputs[Bias]->view;
  int64_t size = sizeOf(node->inputs[Bias]);
  tileView(&bias, &(Shape){1, {size}}, &(Shape){1, {sizeOf(node)}});
  return bias;
}

static bool takesConvolution(const Node *node) {
  Window w;
  const int64_t *weights = sizesOf(node, Weights);
  return readWindow(node, 1, &w) && takesFactors(node, InputZero) && takesBias(node) &&
         weights[0] == node->tensor.shape.sizes[3] && weights[3] == w.channels;
}

static void lowerConvolution(const Site *site, const Node *node, const Program *input,
                             const Tail *tail) {
  Product product = {.kind = "conv",
                     .columns = node->tensor.shape.sizes[3],
                     .input = *input,
                     .weights = node->inputs[Weights]->view,
                     .bias = broadcastBias(node),
                     .inputZero = zeroPoint(node, InputZero),
                     .weightZero = zeroPoint(node, WeightZero)};
  readWindow(node, 1, &product.window);
  Shape matrix = {2, {product.columns, depthOf(&product)}};
  while (!transposeView(&product.weights, &matrix, (int64_t[]){1, 0}))
    product.weights = denseCopy(site, &product.weights);
  if (!emitWinograd(site, &product, tail))
    emitProduct(site, &product, tail);
}

static bool takesMatmul(const Node *node) {
  const int64_t *a = sizesOf(node, Input), *b = sizesOf(node, Weights);
  Shape result = {3, {a[0], a[1], b[2]}};
  return takesFactors(node, 2) && a[0] == b[0] && a[2] == b[1] &&
         shapesEqual(&result, &node->tensor.shape) && (isFloat(node->tensor.element) || b[0] == 1);
}

static void lowerMatmul(const Site *site, const Node *node, const Program *input,
                        const Tail *tail) {
  const int64_t *a = sizesOf(node, Input);
  Product product = {.kind = "matmul",
                     .window = {a[0], a[2], plainAxis(a[1]), plainAxis(1)},
                     .columns = node->tensor.shape.sizes[2],
                     .input = *input,
                     .weights = node->inputs[Weights]->view,
                     .inputZero = zeroPoint(node, 2),
                     .weightZero = zeroPoint(node, 3)};
  emitProduct(site, &product, tail);
}

static bool takesDepthwise(const Node *node) {
  Window w;
  const int64_t *weights = sizesOf(node, Weights);
  return readWindow(node, 0, &w) && takesFactors(node, InputZero) && takesBias(node) &&
         weights[2] == w.channels && weights[2] * weights[3] == node->tensor.shape.sizes[3] &&
         (isFloat(node->tensor.element) || w.y.taps * w.x.taps <= MostIntegerTaps);
}

static void lowerDepthwise(const Site *site, const Node *node, const Program *input,
                           const Tail *tail) {
  Channelwise op = {.kind = Depthwise,
                    .multiplier = sizesOf(node, Weights)[3],
                    .input = *input,
                    .weights = node->inputs[Weights]->view,
                    .bias = broadcastBias(node),
                    .inputZero = zeroPoint(node, InputZero),
                    .weightZero = zeroPoint(node, WeightZero)};
  readWindow(node, 0, &op.window);
  emitChannelwise(site, &op, tail);
}

static bool keepsNumbers(const Node *node) {
  Element element = node->tensor.element;
  return element != ElementBool && element == node->inputs[Input]->tensor.element;
}

static bool reachesData(const Axis *axis) { return larger(axis->before, axis->after) < axis->taps; }

static bool takesPool(const Node *node) {
  Window w;
  if (!readWindow(node, -1, &w) || !keepsNumbers(node) || !reachesData(&w.y) ||
      !reachesData(&w.x) || w.channels != node->tensor.shape.sizes[3])
    return false;
  return opIs(node->op, "tosa.max_pool2d") || isFloat(node->tensor.element) ||
         (hasConstant(node, 1) && hasConstant(node, 2));
}

static void lowerPool(const Site *site, const Node *node, const Program *input, const Tail *tail) {
  Channelwise op = {.kind = MaxPool,
                    .multiplier = 1,
                    .input = *input,
                    .ignoreNan = opEnumIs(node->op, "nan_mode", "IGNORE")};
  if (opIs(node->op, "tosa.avg_pool2d")) {
    op.kind = AveragePool;
    op.inputZero = zeroPoint(node, 1);
    op.outputZero = zeroPoint(node, 2);
  }
  readWindow(node, -1, &op.window);
  emitChannelwise(site, &op, tail);
}

static bool takesReduction(const Node *node) {
  return keepsNumbers(node) && node->tensor.shape.rank > 0;
}

static void lowerReduction(const Site *site, const Node *node, const Program *input,
                           const Tail *tail) {
  static const char *const names[] = {"tosa.reduce_sum", "tosa.reduce_product", "tosa.reduce_max",
                                      "tosa.reduce_min"};
  int64_t axis = opInteger(node->op, "axis");
  Reduction r = {.outer = 1,
                 .length = sizesOf(node, Input)[axis],
                 .input = *input,
                 .ignoreNan = opEnumIs(node->op, "nan_mode", "IGNORE")};
  for (int kind = 0; kind < COUNT_OF(names); kind++)
    if (opIs(node->op, names[kind]))
      r.kind = (ReductionKind)kind;
  for (int i = 0; i < axis; i++)
    r.outer *= sizesOf(node, Input)[i];
  r.inner = sizeOf(node) / r.outer;
  emitReduction(site, &r, tail);
}

typedef struct {
  const char *name;
  bool (*takes)(const Node *node);
  void (*lower)(const Site *site, const Node *node, const Program *input, const Tail *tail);
} Anchor;

static const Anchor anchors[] = {
    {"tosa.conv2d", takesConvolution, lowerConvolution},
    {"tosa.depthwise_conv2d", takesDepthwise, lowerDepthwise},
    {"tosa.matmul", takesMatmul, lowerMatmul},
    {"tosa.max_pool2d", takesPool, lowerPool},
    {"tosa.avg_pool2d", takesPool, lowerPool},
    {"tosa.reduce_sum", takesReduction, lowerReduction},
    {"tosa.reduce_product", takesReduction, lowerReduction},
    {"tosa.reduce_max", takesReduction, lowerReduction},
    {"tosa.reduce_min", takesReduction, lowerReduction},
};

static const Anchor *find(const Node *node) {
  for (int i = 0; i < COUNT_OF(anchors); i++)
    if (opIs(node->op, anchors[i].name))
      return &anchors[i];
  return NULL;
}

bool takesAnchor(const Node *node) {
  Clamp clamp;
  return find(node) && find(node)->takes(node) &&
         (!hasFusedActivation(node->op) || fusedClampOf(node->op, &clamp));
}

void lowerAnchor(const Site *site, const Node *node, const Program *input, const Tail *tail) {
  find(node)->lower(site, node, input, tail);
}
