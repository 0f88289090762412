// Reads the ops that have loop nests of their own.
#include "plugin/kernels/read/readers.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/function.h"
#include "plugin/ir/rounding.h"
#include "plugin/ir/softmax.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/kernel.h"

enum { ConvolutionZeros = 3, MatmulZeros = 2 };

// Each phase of a transposed convolution is a kernel.
enum { MostPhases = 64 };

static const Size *sizesOf(const Node *node, int input) { return node->inputs[input]->shape.sizes; }

// A variable size is dynamic here, so that it equals no other.
static Shape filterOf(const Node *node) { return shapeOfDims(&node->inputs[NestWeights]->shape); }

static bool addsUp(const Axis *axis) {
  return axis->taps > 0 && axis->stride > 0 && axis->dilation > 0 && axis->before >= 0 &&
         axis->after >= 0 && highestOf(paddedSize(axis)) >= (double)spanOf(axis) &&
         sameSize(axis->outputs, windowCount(axis));
}

// The window along each spatial axis, with those taps.
static void readAxes(const Reading *r, const Node *node, const int64_t *taps, Axis *axes) {
  int64_t pad[6], stride[3], dilation[3] = {1, 1, 1};
  bool transposed = node->kind == OpTransposeConv2d;
  opIntegers(r->op, transposed ? "out_pad" : "pad", pad, 6);
  opIntegers(r->op, "stride", stride, 3);
  if (!transposed && opKindTraits(node->kind) & TraitConvolution)
    opIntegers(r->op, "dilation", dilation, 3);
  const Size *in = sizesOf(node, NestInput), *out = node->shape.sizes;
  for (ptrdiff_t i = 0; i < node->shape.rank - 2; i++)
    axes[i] = (Axis){in[i + 1],   out[i + 1], taps[i],         stride[i],
                     dilation[i], pad[2 * i], pad[(2 * i) + 1]};
}

// False if the batch changes, or the channels are variable.
static bool readWindow(const Reading *r, Node *node, const int64_t *taps) {
  Axis axes[3];
  readAxes(r, node, taps, axes);
  const Size *in = sizesOf(node, NestInput);
  node->nest.window = (Window){in[0], in[3], axes[0], axes[1]};
  return sameSize(in[0], node->shape.sizes[0]) && isKnown(in[3]) && isKnown(lastSize(node));
}

static bool slides(const Window *w) { return addsUp(&w->y) && addsUp(&w->x); }

static bool readSlidingWindow(const Reading *r, Node *node, const int64_t *taps) {
  return readWindow(r, node, taps) && slides(&node->nest.window);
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

static bool isCastFrom(const Node *node, Element element) {
  return node->role == RoleElementwise && node->kind == OpCast && node->operation.from == element;
}

// A kernel rounds the input itself, if its microkernel gains by that.
static void readRounding(const Reading *r, Node *node) {
  Node **input = &node->inputs[NestInput];
  if (!r->relaxed || node->element != ElementF32)
    return;
  node->nest.rounding = inputRoundingOf(r->op);
  if (node->nest.rounding == RoundsToBfloat && isCastFrom(*input, ElementBF16) &&
      isCastFrom((*input)->inputs[0], ElementF32))
    *input = (*input)->inputs[0]->inputs[0];
}

static bool takesBias(const Node *node) {
  const Node *bias = node->inputs[NestBias];
  return bias->element == node->element &&
         (sameSize(sizeOf(bias), 1) || sameSize(sizeOf(bias), lastSize(node)));
}

static bool readFilter(const Reading *r, Node *node) {
  readRounding(r, node);
  const Node *weights = node->inputs[NestWeights];
  return isKnown(sizeOf(weights)) && readFactors(node, ConvolutionZeros) && takesBias(node) &&
         sameSize(weights->shape.sizes[0], lastSize(node)) &&
         sameSize(lastSize(weights), lastSize(node->inputs[NestInput]));
}

bool readConvolution(const Reading *r, Node *node) {
  Shape filter = filterOf(node);
  return readSlidingWindow(r, node, &filter.sizes[1]) && readFilter(r, node);
}

// [N, D, H, W, C] as [N * outputs along D, H, W, taps along D * C].
static Node *depthAsChannels(const Reading *r, const Node *conv, Axis depth) {
  Node *input = conv->inputs[NestInput];
  Size batch = input->shape.sizes[0], channels = lastSize(input);
  Size height = input->shape.sizes[2], width = input->shape.sizes[3];
  Node pad = {OpPad, RoleJoin, .element = input->element, .shape = input->shape,
              .movement.starts[1] = sized(depth.before)};
  pad.shape.sizes[1] = paddedSize(&depth);
  Node *filler = uniformStep(r, input->element, (double)conv->nest.inputZero);
  if (!sameSize(paddedSize(&depth), depth.size))
    input = addStep(r, &pad, (Node *[]){input, NULL, filler}, 3);
  Size taps = sized(depth.taps);
  input = viewStep(r, OpConv3d, input,
                   &(Dims){6, {batch, depth.outputs, taps, height, width, channels}},
                   &(Movement){.axis = 1, .window = depth});
  input = viewStep(r, OpTranspose, input,
                   &(Dims){6, {batch, depth.outputs, height, width, taps, channels}},
                   &(Movement){.permutation = {0, 1, 3, 4, 2, 5}});
  return reshapeStep(
      r, input,
      &(Dims){4, {sizeMul(batch, depth.outputs), height, width, sizeMul(taps, channels)}});
}

// It is a conv2d whose channels are those of all the planes under the window.
bool readConv3d(const Reading *r, Node *node) {
  Shape filter = filterOf(node);
  Axis axes[3];
  readAxes(r, node, &filter.sizes[1], axes);
  if (!readFilter(r, node) || !addsUp(&axes[0]) || !addsUp(&axes[1]) || !addsUp(&axes[2]) ||
      !sameSize(sizesOf(node, NestInput)[0], node->shape.sizes[0]))
    return false;
  const Size *w = sizesOf(node, NestWeights);
  Node *input = depthAsChannels(r, node, axes[0]), planar = *node;
  Node *weights = viewStep(r, OpTranspose, node->inputs[NestWeights],
                           &(Dims){5, {w[0], w[2], w[3], w[1], w[4]}},
                           &(Movement){.permutation = {0, 2, 3, 1, 4}});
  weights = reshapeStep(r, weights, &(Dims){4, {w[0], w[2], w[3], lastSize(input)}});
  planar.kind = OpConv2d;
  planar.shape = (Dims){4, {input->shape.sizes[0], axes[1].outputs, axes[2].outputs, w[0]}};
  planar.nest.window = (Window){input->shape.sizes[0], lastSize(input), axes[1], axes[2]};
  node->inputs[0] = addStep(r, &planar, (Node *[]){input, weights, node->inputs[NestBias]}, 3);
  node->inputCount = 1;
  node->kind = OpReshape;
  node->role = RoleView;
  return isFloat(node->element) || weights->role == RoleConstant;
}

// Each phase of a variable size needs a known padding.
static bool spreadsEvenly(const Axis *axis) {
  Size reach = sizeAdd(sizeMul(sizeSub(axis->size, 1), axis->stride), axis->taps);
  return (isKnown(axis->size) && isKnown(axis->outputs)) ||
         sameSize(axis->outputs, sizeAdd(reach, axis->before + axis->after));
}

bool readTransposed(const Reading *r, Node *node) {
  const Window *w = &node->nest.window;
  Shape filter = filterOf(node);
  return readWindow(r, node, &filter.sizes[1]) && smaller(w->y.stride, w->x.stride) >= 1 &&
         w->y.stride <= MostPhases / w->x.stride && readFilter(r, node) && spreadsEvenly(&w->y) &&
         spreadsEvenly(&w->x);
}

// The softmax's own nodes are left without a user.
static void readAttention(const Reading *r, Node *node) {
  Softmax softmax;
  if (!hasAttribute(r->op, ATTENTION_ATTRIBUTE) || !isKnown(lastSize(node)) ||
      !softmaxOf(opOperand(r->op, NestInput), &softmax))
    return;
  Node *scores = inputNode(r, softmax.scores);
  const Node *weights = node->inputs[NestInput];
  if (!scores || scores->role == RoleForeign || !sameSize(sizeOf(scores), sizeOf(weights)) ||
      !sameSize(lastSize(scores), lastSize(weights)))
    return;
  while (keepsOrder(scores))
    scores = scores->inputs[0];
  node->inputs[NestInput] = scores;
  node->nest.kind = NestAttention;
  node->nest.emptyRows = softmax.emptyRows;
}

bool readMatmul(const Reading *r, Node *node) {
  const Size *out = node->shape.sizes;
  Size depth = sizesOf(node, NestWeights)[1];
  node->nest.window = (Window){out[0], depth, plainAxis(out[1]), plainAxis(sized(1))};
  readRounding(r, node);
  if (!conformInput(r, node, NestInput, &(Dims){3, {out[0], out[1], depth}}, false) ||
      !conformInput(r, node, NestWeights, &(Dims){3, {out[0], depth, out[2]}}, false) ||
      !readFactors(node, MatmulZeros))
    return false;
  if (r->relaxed)
    readAttention(r, node);
  return isFloat(node->element) || sameSize(out[0], 1);
}

bool readDepthwise(const Reading *r, Node *node) {
  const Window *w = &node->nest.window;
  Shape filter = filterOf(node);
  return elementCount(&filter) > 0 && readSlidingWindow(r, node, filter.sizes) &&
         readFactors(node, ConvolutionZeros) && takesBias(node) &&
         sameSize(filter.sizes[2], w->channels) &&
         sameSize(filter.sizes[2] * filter.sizes[3], lastSize(node)) &&
         (isFloat(node->element) || w->y.taps * w->x.taps <= MostIntegerTaps);
}

static bool keepsNumbers(const Node *node) {
  return node->element != ElementBool && node->element != ElementI64 &&
         node->element == node->inputs[NestInput]->element;
}

static bool reachesData(const Axis *axis) { return larger(axis->before, axis->after) < axis->taps; }

bool readPool(const Reading *r, Node *node) {
  Nest *nest = &node->nest;
  int64_t taps[3];
  opIntegers(r->op, "kernel", taps, 2);
  nest->ignoreNan = ignoresNan(r);
  if (!readSlidingWindow(r, node, taps) || !keepsNumbers(node) || !reachesData(&nest->window.y) ||
      !reachesData(&nest->window.x) || !sameSize(nest->window.channels, lastSize(node)))
    return false;
  return node->kind == OpMaxPool2d || readZeros(node, 1, &nest->inputZero, &nest->outputZero);
}

bool readReduction(const Reading *r, Node *node) {
  node->nest.axis = (int)opInteger(r->op, "axis");
  node->nest.ignoreNan = ignoresNan(r);
  bool logical = node->kind == OpReduceAll || node->kind == OpReduceAny;
  Dims input = node->shape;
  input.sizes[node->nest.axis] = sizesOf(node, NestInput)[node->nest.axis];
  return node->element == node->inputs[NestInput]->element &&
         logical == (node->element == ElementBool) && node->shape.rank > 0 &&
         conformInput(r, node, NestInput, &input, false);
}

bool readResize(const Reading *r, Node *node) {
  int64_t scale[4], offset[2];
  if (shapeValues(opOperand(r->op, 1), scale, 4) != 4 ||
      shapeValues(opOperand(r->op, 2), offset, 2) != 2)
    return false;
  const Size *in = sizesOf(node, NestInput), *out = node->shape.sizes;
  node->nest.y = (Resampling){in[1], out[1], scale[0], scale[1], offset[0]};
  node->nest.x = (Resampling){in[2], out[2], scale[2], scale[3], offset[1]};
  node->nest.bilinear = opEnumIs(r->op, "mode", "BILINEAR");
  if (!sameSize(in[0], out[0]) || !sameSize(in[3], out[3]) ||
      smaller(smaller(scale[0], scale[1]), smaller(scale[2], scale[3])) <= 0)
    return false;
  if (!node->nest.bilinear || isFloat(node->element))
    return keepsNumbers(node);
  return elementBytes(node->inputs[NestInput]->element) <= 2 && node->element == ElementI32;
}
