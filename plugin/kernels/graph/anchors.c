#include "plugin/kernels/graph/anchors.h"

#include "plugin/kernels/nests/chain.h"
#include "plugin/kernels/nests/map.h"
#include "plugin/kernels/nests/reduce.h"
#include "plugin/kernels/nests/resize.h"
#include "plugin/kernels/nests/transposed.h"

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

static bool takesFilter(const Node *node) {
  const int64_t *weights = sizesOf(node, Weights), *in = sizesOf(node, Input),
                *out = node->tensor.shape.sizes;
  return takesFactors(node, InputZero) && takesBias(node) && weights[0] == out[3] &&
         weights[3] == in[3] && in[0] == out[0];
}

static bool takesConvolution(const Node *node) {
  Window w;
  return readWindow(node, 1, &w) && takesFilter(node);
}

static Product weightedProduct(const char *kind, const Link *link) {
  const Node *node = link->anchor;
  return (Product){.kind = kind,
                   .columns = node->tensor.shape.sizes[3],
                   .input = link->input,
                   .weights = node->inputs[Weights]->view,
                   .bias = broadcastBias(node),
                   .inputZero = zeroPoint(node, InputZero),
                   .weightZero = zeroPoint(node, WeightZero)};
}

static Product readConvolution(const Site *site, const Link *link) {
  Product product = weightedProduct("conv", link);
  readWindow(link->anchor, 1, &product.window);
  Shape matrix = {2, {product.columns, depthOf(&product)}};
  while (!transposeView(&product.weights, &matrix, (int64_t[]){1, 0}))
    product.weights = denseCopy(site, &product.weights);
  return product;
}

static void lowerConvolution(const Site *site, const Link *link) {
  Product product = readConvolution(site, link);
  if (!emitWinograd(site, &product, &link->tail))
    emitProduct(site, &product, &link->tail);
}

static Window transposedWindow(const Node *node) {
  int64_t pad[4], stride[2];
  opIntegers(node->op, "out_pad", pad, 4);
  opIntegers(node->op, "stride", stride, 2);
  const int64_t *in = sizesOf(node, Input), *out = node->tensor.shape.sizes,
                *taps = sizesOf(node, Weights);
  return (Window){in[0],
                  in[3],
                  {in[1], out[1], taps[1], stride[0], 1, pad[0], pad[1]},
                  {in[2], out[2], taps[2], stride[1], 1, pad[2], pad[3]}};
}

static bool takesTransposed(const Node *node) {
  Window w = transposedWindow(node);
  return splitsIntoPhases(&w) && takesFilter(node);
}

static void lowerTransposed(const Site *site, const Link *link) {
  Product product = weightedProduct("transposed_conv", link);
  product.window = transposedWindow(link->anchor);
  emitTransposed(site, &product, &link->tail);
}

static bool takesMatmul(const Node *node) {
  const int64_t *a = sizesOf(node, Input), *b = sizesOf(node, Weights);
  Shape result = {3, {a[0], a[1], b[2]}};
  return takesFactors(node, 2) && a[0] == b[0] && a[2] == b[1] &&
         shapesEqual(&result, &node->tensor.shape) && (isFloat(node->tensor.element) || b[0] == 1);
}

static void lowerMatmul(const Site *site, const Link *link) {
  const Node *node = link->anchor;
  const int64_t *a = sizesOf(node, Input);
  Product product = {.kind = "matmul",
                     .window = {a[0], a[2], plainAxis(a[1]), plainAxis(1)},
                     .columns = node->tensor.shape.sizes[2],
                     .input = link->input,
                     .weights = node->inputs[Weights]->view,
                     .inputZero = zeroPoint(node, 2),
                     .weightZero = zeroPoint(node, 3)};
  emitProduct(site, &product, &link->tail);
}

static bool takesDepthwise(const Node *node) {
  Window w;
  const int64_t *weights = sizesOf(node, Weights);
  return readWindow(node, 0, &w) && takesFactors(node, InputZero) && takesBias(node) &&
         weights[2] == w.channels && weights[2] * weights[3] == node->tensor.shape.sizes[3] &&
         (isFloat(node->tensor.element) || w.y.taps * w.x.taps <= MostIntegerTaps);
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

static bool isPool(const Node *node) {
  return opIs(node->op, "tosa.max_pool2d") || opIs(node->op, "tosa.avg_pool2d");
}

static bool isChannelwise(const Node *node) {
  return isPool(node) || opIs(node->op, "tosa.depthwise_conv2d");
}

static Window channelwiseWindow(const Node *node) {
  Window w;
  readWindow(node, isPool(node) ? -1 : 0, &w);
  return w;
}

static Channelwise readChannelwise(const Link *link) {
  const Node *node = link->anchor;
  Channelwise op = {.kind = MaxPool,
                    .window = channelwiseWindow(node),
                    .multiplier = node->tensor.shape.sizes[3] / sizesOf(node, Input)[3],
                    .input = link->input,
                    .ignoreNan = opEnumIs(node->op, "nan_mode", "IGNORE")};
  if (opIs(node->op, "tosa.avg_pool2d")) {
    op.kind = AveragePool;
    op.inputZero = zeroPoint(node, 1);
    op.outputZero = zeroPoint(node, 2);
  } else if (!isPool(node)) {
    op.kind = Depthwise;
    op.weights = node->inputs[Weights]->view;
    op.bias = broadcastBias(node);
    op.inputZero = zeroPoint(node, InputZero);
    op.weightZero = zeroPoint(node, WeightZero);
  }
  return op;
}

static bool readResize(const Node *node, Resize *resize) {
  int64_t scale[4], offset[2];
  if (shapeValues(mlirOperationGetOperand(node->op, 1), scale, 4) != 4 ||
      shapeValues(mlirOperationGetOperand(node->op, 2), offset, 2) != 2)
    return false;
  const int64_t *in = sizesOf(node, Input), *out = node->tensor.shape.sizes;
  *resize = (Resize){.batch = in[0],
                     .channels = in[3],
                     .y = {in[1], out[1], scale[0], scale[1], offset[0]},
                     .x = {in[2], out[2], scale[2], scale[3], offset[1]},
                     .bilinear = opEnumIs(node->op, "mode", "BILINEAR")};
  return in[0] == out[0] && in[3] == out[3] &&
         smaller(smaller(scale[0], scale[1]), smaller(scale[2], scale[3])) > 0;
}

static bool takesResize(const Node *node) {
  Resize resize;
  if (!readResize(node, &resize))
    return false;
  if (!resize.bilinear || isFloat(node->tensor.element))
    return keepsNumbers(node);
  return elementBytes(node->inputs[Input]->tensor.element) <= 2 &&
         node->tensor.element == ElementI32;
}

static void lowerResize(const Site *site, const Link *link) {
  Resize resize;
  readResize(link->anchor, &resize);
  resize.input = link->input;
  emitResize(site, &resize, &link->tail);
}

static bool takesReduction(const Node *node) {
  return keepsNumbers(node) && node->tensor.shape.rank > 0;
}

static void lowerReduction(const Site *site, const Link *link) {
  const Node *node = link->anchor;
  static const char *const names[] = {"tosa.reduce_sum", "tosa.reduce_product", "tosa.reduce_max",
                                      "tosa.reduce_min"};
  int64_t axis = opInteger(node->op, "axis");
  Reduction r = {.outer = 1,
                 .length = sizesOf(node, Input)[axis],
                 .input = link->input,
                 .ignoreNan = opEnumIs(node->op, "nan_mode", "IGNORE")};
  for (int kind = 0; kind < COUNT_OF(names); kind++)
    if (opIs(node->op, names[kind]))
      r.kind = (ReductionKind)kind;
  for (int i = 0; i < axis; i++)
    r.outer *= sizesOf(node, Input)[i];
  r.inner = sizeOf(node) / r.outer;
  emitReduction(site, &r, &link->tail);
}

typedef struct {
  const char *name;
  bool (*takes)(const Node *node);
  void (*lower)(const Site *site, const Link *link); // null for the middle of a chain
} Anchor;

static const Anchor anchors[] = {
    {"tosa.conv2d", takesConvolution, lowerConvolution},
    {"tosa.depthwise_conv2d", takesDepthwise, NULL},
    {"tosa.transpose_conv2d", takesTransposed, lowerTransposed},
    {"tosa.resize", takesResize, lowerResize},
    {"tosa.matmul", takesMatmul, lowerMatmul},
    {"tosa.max_pool2d", takesPool, NULL},
    {"tosa.avg_pool2d", takesPool, NULL},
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

bool shouldChain(const Node *first, const Node *between, const Node *second, bool firstIsFed) {
  bool feeds = isChannelwise(second);
  const Node *convolution = feeds ? first : second, *middle = feeds ? second : first;
  if (!isChannelwise(middle) || !opIs(convolution->op, "tosa.conv2d") ||
      !knownNow(convolution->inputs[Weights]) ||
      !shapesEqual(&first->tensor.shape, &between->tensor.shape))
    return false;
  Window w, sliding = channelwiseWindow(middle);
  readWindow(convolution, 1, &w);
  if (feeds ? firstIsFed || suitsWinograd(&w, convolution->tensor.shape.sizes[3])
            : !isPlainAxis(&w.y) || !isPlainAxis(&w.x))
    return false;
  const Node *weights = convolution->inputs[Weights];
  return worthChaining(&sliding, sizeOf(weights) * elementBytes(weights->tensor.element),
                       &between->tensor);
}

void lowerAnchors(const Site *site, const Link *links, int count) {
  if (count == 1 && find(links->anchor)->lower) {
    find(links->anchor)->lower(site, links);
    return;
  }
  const Link *middle = isChannelwise(links->anchor) ? links : links + 1;
  Chain chain = {.middle = readChannelwise(middle), .middleTail = &middle->tail};
  if (middle > links) {
    chain.before = readConvolution(site, links);
    chain.beforeTail = &links->tail;
  }
  if (middle + 1 < links + count) {
    chain.after = readConvolution(site, middle + 1);
    chain.afterTail = &middle[1].tail;
  }
  emitChain(site, &chain);
}
