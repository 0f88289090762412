// op(x)  ->  x
// identity; a reshape, slice, pad, tile, cast or clamp that changes nothing; a concat of one; a
// reverse or reduction along a unit axis; a pool of single pixels.
// op(op(x))  ->  x for an op that undoes itself, and op(x) for one that is then idle (repeated-op)
#include "plugin/rules/common/forward.h"
#include "plugin/rules/rule.h"

#include <math.h>

static bool allEqual(const int64_t *values, int count, int64_t expected) {
  for (int i = 0; i < count; i++)
    if (values[i] != expected)
      return false;
  return count >= 0;
}

static bool shapeIsAll(MlirValue shape, int64_t expected) {
  int64_t values[2 * MaxRank];
  return allEqual(values, shapeValues(shape, values, COUNT_OF(values)), expected);
}

static bool attributeIsAll(MlirOperation op, const char *name, int64_t expected) {
  int64_t values[4];
  return allEqual(values, opIntegers(op, name, values, COUNT_OF(values)), expected);
}

// A size of -1 stands for the rest of the axis.
static bool slicesEverything(MlirOperation op, const Shape *input) {
  int64_t sizes[MaxRank];
  if (!shapeIsAll(opOperand(op, 1), 0) ||
      shapeValues(opOperand(op, 2), sizes, MaxRank) != input->rank)
    return false;
  for (int axis = 0; axis < input->rank; axis++)
    if (sizes[axis] != -1 && sizes[axis] != input->sizes[axis])
      return false;
  return true;
}

static bool clampsNothing(Matcher *matcher, Element element) {
  Clamp clamp;
  if (!clampOf(matcher->root, &clamp) || clamp.min > lowestValue(element) ||
      clamp.max < highestValue(element))
    return false;
  if (clamp.ignoreNan || isfinite(clamp.min) || isfinite(clamp.max))
    needFpMode(matcher, element, FpFinite);
  return true;
}

static bool changesNothing(Matcher *matcher, const Tensor *input) {
  MlirOperation op = matcher->root;
  switch (matcher->kind) {
  case OpReshape:
    return haveSameType(opOperand(op, 0), opResult(op)) && dynamicAxisCount(&input->shape) <= 1;
  case OpCast:
    return haveSameType(opOperand(op, 0), opResult(op));
  case OpSlice:
    return slicesEverything(op, &input->shape);
  case OpPad:
    return shapeIsAll(opOperand(op, 1), 0);
  case OpTile:
    return shapeIsAll(opOperand(op, 1), 1);
  case OpConcat:
    return opOperandCount(op) == 1;
  case OpClamp:
    return clampsNothing(matcher, input->element);
  case OpAvgPool2d:
  case OpMaxPool2d:
    needFpMode(matcher, input->element, FpRelaxed);
    return attributeIsAll(op, "kernel", 1) && attributeIsAll(op, "stride", 1) &&
           attributeIsAll(op, "pad", 0) &&
           (matcher->kind == OpMaxPool2d || valuesIdentical(opOperand(op, 1), opOperand(op, 2)));
  case OpArgmax:
    return false;
  default:
    if (matcher->kind != OpReverse && !(opKindTraits(matcher->kind) & TraitReduction))
      return false;
    if (matcher->kind == OpReduceSum)
      needFpMode(matcher, input->element, FpRelaxed); // the sum starts at +0
    int64_t axis = opInteger(op, "axis");
    return axis >= 0 && axis < input->shape.rank && input->shape.sizes[axis] == 1;
  }
}

static bool match(Matcher *matcher, void *forward) {
  Tensor input;
  MlirValue value = opOperand(matcher->root, 0);
  return (matcher->kind == OpIdentity ||
          (tensorOf(value, &input) && changesNothing(matcher, &input))) &&
         forwardTo(matcher, forward, value);
}

const Rule noOpRule = {
    .name = "no-op",
    .summary = "the op changed nothing",
    .roots = TraitMovement | TraitElementwise | TraitReduction | TraitPool,
    .matchSize = sizeof(Forward),
    .match = match,
    .build = buildForward,
};

static bool matchRepeated(Matcher *matcher, void *forward) {
  MlirOperation outer = matcher->root, inner = opProducer(outer, 0);
  if (opKind(inner) != matcher->kind)
    return false;
  switch (matcher->kind) {
  case OpAbs:
  case OpCeil:
  case OpFloor:
    return forwardTo(matcher, forward, opResult(inner));
  case OpNegate:
    if (!isFloat(sketchTensor(opResult(outer)).element))
      return refuse(matcher, "an integer negate saturates");
    return forwardTo(matcher, forward, opOperand(inner, 0));
  case OpReverse:
    return opInteger(inner, "axis") == opInteger(outer, "axis") &&
           forwardTo(matcher, forward, opOperand(inner, 0));
  case OpBitwiseNot:
  case OpLogicalNot:
    return forwardTo(matcher, forward, opOperand(inner, 0));
  default:
    return false;
  }
}

const Rule repeatedOpRule = {
    .name = "repeated-op",
    .summary = "the second op undid the first or added nothing to it",
    .roots = TraitMovement | TraitElementwise,
    .matchSize = sizeof(Forward),
    .match = matchRepeated,
    .build = buildForward,
};
