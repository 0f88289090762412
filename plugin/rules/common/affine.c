#include "plugin/rules/common/affine.h"

#include "plugin/rules/common/growth.h"
#include <float.h>
#include <math.h>

static Constant minusOne(int rank) {
  static const float value = -1;
  Constant constant = {.tensor = {.shape.rank = rank, .element = ElementF32},
                       .count = 1,
                       .data = &value,
                       .splat = true};
  for (int axis = 0; axis < rank; axis++)
    constant.tensor.shape.sizes[axis] = 1;
  return constant;
}

bool affineStepOf(MlirOperation op, AffineStep *step) {
  OpKind kind = opKind(op);
  if (!(opKindTraits(kind) & TraitAffine))
    return false;
  *step = (AffineStep){.op = op, .kind = kind == OpAdd ? StepAdd : StepMultiply};
  if (kind != OpNegate && !constantOf(opOperand(op, 1), &step->constant)) {
    step->inputOperand = 1;
    if (!constantOf(opOperand(op, 0), &step->constant))
      return false;
  }
  if (kind == OpSub)
    step->kind = step->inputOperand == 0 ? StepSubtract : StepSubtractFrom;
  if (!haveSameType(stepInput(step), opResult(op)) || !tensorOf(opResult(op), &step->tensor))
    return false;
  if (kind == OpNegate)
    step->constant = minusOne(step->tensor.shape.rank);
  if (isFloat(step->tensor.element))
    return true;
  // An integer negate saturates, a shifted mul rounds, and a double cannot hold every i64.
  double shift = 0;
  return step->tensor.element == ElementI32 && kind != OpNegate &&
         (kind != OpMul || (uniformValueOf(opOperand(op, 2), &shift) && shift == 0));
}

MlirValue stepInput(const AffineStep *step) { return opOperand(step->op, step->inputOperand); }

Affine stepAt(const AffineStep *step, int64_t index) {
  double value = constantReal(&step->constant, index);
  if (step->kind == StepMultiply)
    return (Affine){value, 0};
  return (Affine){step->kind == StepSubtractFrom ? -1 : 1,
                  step->kind == StepSubtract ? -value : value};
}

Affine composeAffine(Affine first, Affine second) {
  return (Affine){second.scale * first.scale, (second.scale * first.offset) + second.offset};
}

bool broadcastKeeps(const Shape *shape, const Shape *other, int exceptAxis) {
  for (int axis = 0; axis < other->rank; axis++)
    if (axis != exceptAxis && other->sizes[axis] != 1 &&
        (other->sizes[axis] == DynamicSize || other->sizes[axis] != shape->sizes[axis]))
      return false;
  return shape->rank == other->rank;
}

ChannelMap identityMap(Arena *arena, int64_t count) {
  ChannelMap map = {.count = count,
                    .scale = ARENA_NEW(arena, double, count),
                    .offset = ARENA_NEW(arena, double, count)};
  for (int64_t channel = 0; channel < count; channel++)
    map.scale[channel] = 1;
  return map;
}

static bool variesOnlyAlong(const Constant *constant, int64_t stride, int64_t length) {
  if (constant->splat || constant->count == length)
    return true;
  for (int64_t i = 0; i < constant->count; i++)
    if (constantReal(constant, i) !=
        constantReal(constant, stride ? i / stride % length * stride : 0))
      return false;
  return true;
}

bool extendMap(Arena *arena, const ChannelMap *map, const AffineStep *step, int axis, bool after,
               ChannelMap *extended) {
  const Shape *shape = &step->constant.tensor.shape;
  int64_t length = axis == NoAxis ? 1 : shape->sizes[axis];
  int64_t stride = axis == NoAxis ? 0 : denseStrides(shape).along[axis];
  if (!broadcastKeeps(&step->tensor.shape, shape, axis) || (length != 1 && length != map->count) ||
      !variesOnlyAlong(&step->constant, stride, length))
    return false;
  *extended = identityMap(arena, map->count);
  for (int64_t channel = 0; channel < map->count; channel++) {
    Affine old = {map->scale[channel], map->offset[channel]}, own = stepAt(step, channel * stride);
    Affine both = after ? composeAffine(old, own) : composeAffine(own, old);
    extended->scale[channel] = both.scale;
    extended->offset[channel] = both.offset;
    extended->scales |= both.scale != 1;
    extended->offsets |= both.offset != 0;
  }
  return true;
}

static bool weightsAreLinear(Matcher *matcher, const Anchor *anchor) {
  if (!anchor->hasWeights)
    return refuse(matcher, "the weights are not a constant that can be read and scaled");
  if (isFloat(anchor->element))
    return anchor->weights.tensor.element == anchor->element ||
           refuse(matcher, "the weights are narrower than the result and would round the scale");
  double zeroPoint = 0;
  int operand = anchor->kind == OpMatmul ? 2 + anchor->weightOperand : InputZeroPointOperand + 1;
  return (uniformValueOf(opOperand(anchor->op, operand), &zeroPoint) && zeroPoint == 0) ||
         refuse(matcher, "the weights' zero point is not known to be zero");
}

bool canScaleWeights(Matcher *matcher, Scalable *weights, const double *factors) {
  if (!weightsAreLinear(matcher, &weights->anchor))
    return false;
  const Anchor *anchor = &weights->anchor;
  if (!copyAllowed(matcher, opOperand(anchor->op, anchor->weightOperand),
                   (double)constantBytes(&anchor->weights)))
    return refuse(matcher, "a scaled copy of the shared weights would exceed max-constant-growth");
  if (!weights->peaks)
    weights->peaks = weightPeaks(matcher->scratch, &weights->anchor.weights, weights->axis);
  Element element = weights->anchor.weights.tensor.element;
  // Trained f32 networks have dead channels of subnormal size, so there only the whole counts.
  bool lostOne = false, keptOne = false;
  for (int64_t channel = 0; channel < weights->axis.count; channel++) {
    double factor = fabs(factors[channel]), peak = weights->peaks[channel] * factor;
    if (!(factor <= FLT_MAX) || !fitsElement(element, peak * (isFloat(element) ? 1 + 0x1p-22 : 1)))
      return refuse(matcher, "the scaled weights would overflow");
    if (factor > 1 && peak > 0x1p64)
      return refuse(matcher,
                    "products with the scaled weights could overflow where their sum does not");
    bool lost = peak > 0 && factor < 1 && (peak < smallestNormal(element) || factor < FLT_MIN);
    lostOne |= lost;
    keptOne |= peak > 0 && !lost;
  }
  return !lostOne || (keptOne && element != ElementF16) ||
         refuse(matcher, "the scaled weights would underflow");
}

void buildScaledWeights(Rewriter *rewriter, const Scalable *weights, const double *factors) {
  const Anchor *anchor = &weights->anchor;
  bool splat = anchor->weights.splat;
  for (int64_t channel = 1; splat && channel < weights->axis.count; channel++)
    splat = factors[channel] == factors[0];
  Elements scaled;
  bool inPlace = exclusiveElements(rewriter, opOperand(anchor->op, anchor->weightOperand), &scaled);
  if (!inPlace)
    scaled = elementsCreate(rewriter->scratch, &anchor->weights.tensor, splat);
  scaleWeights(rewriter->scratch, &scaled, &anchor->weights, weights->axis, factors);
  insertBefore(rewriter, anchor->op);
  if (!inPlace)
    replaceOperand(rewriter, anchor->op, anchor->weightOperand, createConstant(rewriter, &scaled));
}

bool hasFoldableBias(Matcher *matcher, const Anchor *anchor) {
  return (anchor->hasBias && anchor->bias.tensor.element == anchor->element) ||
         refuse(matcher, "the bias is not a constant that can be read");
}

double biasAt(const Anchor *anchor, int64_t channel) {
  return constantReal(&anchor->bias, channel < anchor->bias.count ? channel : 0);
}

static MlirValue createVector(Rewriter *rewriter, Tensor tensor, int axis, const double *values,
                              int64_t count) {
  for (int i = 0; i < tensor.shape.rank; i++)
    tensor.shape.sizes[i] = i == axis ? count : 1;
  Elements elements = elementsCreate(rewriter->scratch, &tensor, false);
  for (int64_t i = 0; i < count; i++)
    elementsSetReal(&elements, i, values[i]);
  return createConstant(rewriter, &elements);
}

void buildBias(Rewriter *rewriter, const Anchor *anchor, const double *values, int64_t count) {
  insertBefore(rewriter, anchor->op);
  replaceOperand(rewriter, anchor->op, BiasOperand,
                 createVector(rewriter, anchor->bias.tensor, 0, values, count));
}

MlirValue buildOffset(Rewriter *rewriter, MlirValue value, int axis, const double *offsets,
                      int64_t count) {
  MlirValue operands[] = {value, createVector(rewriter, sketchTensor(value), axis, offsets, count)};
  return createOp(rewriter, OpAdd, mlirValueGetType(value), operands, 2, NULL, 0);
}

void bypassSteps(Rewriter *rewriter, const AffineStep *steps, int count) {
  for (int i = 0; i < count; i++)
    replaceOp(rewriter, steps[i].op, stepInput(&steps[i]));
}
