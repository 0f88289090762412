// Reads the ops that have loop nests of their own.
#include "plugin/kernels/read/readers.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/kernel.h"

enum { ConvolutionZeros = 3, MatmulZeros = 2 };

// Each phase of a transposed convolution is a kernel.
enum { MostPhases = 64 };

static const int64_t *sizesOf(const Node *node, int input) {
  return node->inputs[input]->shape.sizes;
}

static bool addsUp(const Axis *axis) {
  return axis->taps > 0 && axis->stride > 0 && axis->dilation > 0 && axis->before >= 0 &&
         axis->after >= 0 && paddedSize(axis) >= spanOf(axis) &&
         axis->outputs == ((paddedSize(axis) - spanOf(axis)) / axis->stride) + 1;
}

// Takes two taps and two dilations. False if the batch changes.
static bool readWindow(const Reading *r, Node *node, const char *padName, const int64_t *taps,
                       const int64_t *dilation) {
  int64_t pad[4], stride[2];
  opIntegers(r->op, padName, pad, 4);
  opIntegers(r->op, "stride", stride, 2);
  const int64_t *in = sizesOf(node, NestInput), *out = node->shape.sizes;
  Window *w = &node->nest.window;
  *w = (Window){in[0],
                in[3],
                {in[1], out[1], taps[0], stride[0], dilation[0], pad[0], pad[1]},
                {in[2], out[2], taps[1], stride[1], dilation[1], pad[2], pad[3]}};
  return in[0] == out[0];
}

static bool readSlidingWindow(const Reading *r, Node *node, const int64_t *taps) {
  int64_t dilation[2] = {1, 1};
  if (opKindTraits(node->kind) & TraitConvolution)
    opIntegers(r->op, "dilation", dilation, 2);
  return readWindow(r, node, "pad", taps, dilation) && addsUp(&node->nest.window.y) &&
         addsUp(&node->nest.window.x);
}

// Reads two neighbouring zero points. Those of floats can only be zero.
static bool readZeros(const Node *node, int first, int64_t *one, int64_t *other) {
  if (isFloat(node->element))
    return true;
  if (!hasConstant(node, first) || !hasConstant(node, first + 1))
    return false;
  *one = (int64_t)scalarInput(node, first);
  *other = (int64_t)scalarInput(node, first + 1);
  return true;
}

// f32 throughout, or i8 by constant i8 into i32.
static bool readFactors(Node *node, int firstZero) {
  const Node *weights = node->inputs[NestWeights];
  Element input = node->inputs[NestInput]->element;
  bool floats = input == ElementF32 && node->element == ElementF32;
  bool bytes = input == ElementI8 && node->element == ElementI32 && hasConstant(node, NestWeights);
  return (floats || bytes) && weights->element == input &&
         readZeros(node, firstZero, &node->nest.inputZero, &node->nest.weightZero);
}

static bool takesBias(const Node *node) {
  const Node *bias = node->inputs[NestBias];
  return bias->element == node->element &&
         (sizeOf(bias) == 1 || sizeOf(bias) == node->shape.sizes[3]);
}

static bool readFilter(Node *node) {
  const int64_t *weights = sizesOf(node, NestWeights);
  return readFactors(node, ConvolutionZeros) && takesBias(node) &&
         weights[0] == node->shape.sizes[3] && weights[3] == node->nest.window.channels;
}

bool readConvolution(const Reading *r, Node *node) {
  return readSlidingWindow(r, node, &sizesOf(node, NestWeights)[1]) && readFilter(node);
}

bool readTransposed(const Reading *r, Node *node) {
  const Window *w = &node->nest.window;
  return readWindow(r, node, "out_pad", &sizesOf(node, NestWeights)[1], (int64_t[]){1, 1}) &&
         smaller(w->y.stride, w->x.stride) >= 1 && w->y.stride <= MostPhases / w->x.stride &&
         readFilter(node);
}

bool readMatmul(const Reading *r, Node *node) {
  (void)r;
  const int64_t *a = sizesOf(node, NestInput), *b = sizesOf(node, NestWeights);
  node->nest.window = (Window){a[0], a[2], plainAxis(a[1]), plainAxis(1)};
  return readFactors(node, MatmulZeros) && a[0] == b[0] && a[2] == b[1] &&
         shapesEqual(&(Shape){3, {a[0], a[1], b[2]}}, &node->shape) &&
         (isFloat(node->element) || b[0] == 1);
}

bool readDepthwise(const Reading *r, Node *node) {
  const Window *w = &node->nest.window;
  const int64_t *weights = sizesOf(node, NestWeights);
  return readSlidingWindow(r, node, weights) && readFactors(node, ConvolutionZeros) &&
         takesBias(node) && weights[2] == w->channels &&
         weights[2] * weights[3] == node->shape.sizes[3] &&
         (isFloat(node->element) || w->y.taps * w->x.taps <= MostIntegerTaps);
}

static bool keepsNumbers(const Node *node) {
  return node->element != ElementBool && node->element == node->inputs[NestInput]->element;
}

static bool reachesData(const Axis *axis) { return larger(axis->before, axis->after) < axis->taps; }

bool readPool(const Reading *r, Node *node) {
  Nest *nest = &node->nest;
  int64_t taps[2];
  opIntegers(r->op, "kernel", taps, 2);
  nest->ignoreNan = ignoresNan(r);
  if (!readSlidingWindow(r, node, taps) || !keepsNumbers(node) || !reachesData(&nest->window.y) ||
      !reachesData(&nest->window.x) || nest->window.channels != node->shape.sizes[3])
    return false;
  return node->kind == OpMaxPool2d || readZeros(node, 1, &nest->inputZero, &nest->outputZero);
}

bool readReduction(const Reading *r, Node *node) {
  node->nest.axis = (int)opInteger(r->op, "axis");
  node->nest.ignoreNan = ignoresNan(r);
  return keepsNumbers(node) && node->shape.rank > 0;
}

bool readResize(const Reading *r, Node *node) {
  int64_t scale[4], offset[2];
  if (shapeValues(opOperand(r->op, 1), scale, 4) != 4 ||
      shapeValues(opOperand(r->op, 2), offset, 2) != 2)
    return false;
  const int64_t *in = sizesOf(node, NestInput), *out = node->shape.sizes;
  node->nest.y = (Resampling){in[1], out[1], scale[0], scale[1], offset[0]};
  node->nest.x = (Resampling){in[2], out[2], scale[2], scale[3], offset[1]};
  node->nest.bilinear = opEnumIs(r->op, "mode", "BILINEAR");
  if (in[0] != out[0] || in[3] != out[3] ||
      smaller(smaller(scale[0], scale[1]), smaller(scale[2], scale[3])) <= 0)
    return false;
  if (!node->nest.bilinear || isFloat(node->element))
    return keepsNumbers(node);
  return elementBytes(node->inputs[NestInput]->element) <= 2 && node->element == ElementI32;
}
