// op(constants)  ->  constant, for ops that only copy elements
// identity, reshape, transpose, reverse, slice, tile, pad, concat and gather, on elements of any
// width. The shapes are checked against each other, since the verifier lets some mismatches pass.
#include "plugin/rules/common/evaluation.h"
#include "plugin/rules/rule.h"

static bool foldView(Matcher *matcher, Evaluation *evaluation) {
  const Constant *input = evaluation->operands;
  const Shape *shape = &evaluation->tensor.shape;
  Shape expected = input->tensor.shape;
  Strides from = denseStrides(&expected), to = denseStrides(shape);
  Permutation permutation;
  int64_t starts[MaxRank];
  if (permutationOf(evaluation->op, &permutation)) {
    permuteGroups(from.along, 1, &permutation);
    permuteGroups(expected.sizes, 1, &permutation);
  } else if (matcher->kind == OpReverse) {
    int64_t axis = opInteger(evaluation->op, "axis");
    from.offset = (expected.sizes[axis] - 1) * from.along[axis];
    from.along[axis] *= -1;
  } else if (matcher->kind == OpSlice) {
    if (shapeValues(opOperand(evaluation->op, 1), starts, MaxRank) != expected.rank)
      return false;
    for (int axis = 0; axis < expected.rank; axis++) {
      if (starts[axis] < 0 || starts[axis] > expected.sizes[axis] - shape->sizes[axis])
        return refuseUnpredictable(matcher);
      from.offset += starts[axis] * from.along[axis];
      expected.sizes[axis] = shape->sizes[axis];
    }
  } else if (elementCount(shape) == input->count) {
    from = to;
    expected = *shape;
    evaluation->sharesBytes = canShareBytes(opOperand(evaluation->op, 0), &evaluation->tensor);
  }
  if (!shapesEqual(&expected, shape))
    return refuseUnpredictable(matcher);
  // Shared bytes count as a copy, or later rules would take each reshape for their only user.
  if (evaluation->sharesBytes)
    return resultFits(matcher, evaluation, false);
  if (!allocateResult(matcher, evaluation, input->splat))
    return false;
  elementsCopy(&evaluation->result, &to, input, &from, shape->sizes,
               input->splat ? 0 : shape->rank);
  return true;
}

// Each axis becomes two: the repetition, then the input's own.
static bool foldTile(Matcher *matcher, Evaluation *evaluation) {
  const Constant *input = evaluation->operands;
  const Shape *shape = &evaluation->tensor.shape;
  Strides source = denseStrides(&input->tensor.shape), target = denseStrides(shape), from = {0},
          to = {0};
  int64_t sizes[2 * MaxRank];
  int rank = 0;
  for (int axis = 0; axis < shape->rank; axis++, rank += 2) {
    int64_t size = input->tensor.shape.sizes[axis];
    if (size == 0 || shape->sizes[axis] % size != 0)
      return refuseUnpredictable(matcher);
    sizes[rank] = shape->sizes[axis] / size;
    sizes[rank + 1] = size;
    from.along[rank + 1] = source.along[axis];
    to.along[rank] = target.along[axis] * size;
    to.along[rank + 1] = target.along[axis];
  }
  if (!allocateResult(matcher, evaluation, input->splat))
    return false;
  elementsCopy(&evaluation->result, &to, input, &from, sizes, input->splat ? 0 : rank);
  return true;
}

static bool foldPad(Matcher *matcher, Evaluation *evaluation) {
  const Constant *input = evaluation->operands;
  const Shape *shape = &evaluation->tensor.shape;
  Constant fill;
  int64_t amounts[2 * MaxRank];
  if (shapeValues(opOperand(evaluation->op, 1), amounts, 2 * MaxRank) != 2 * shape->rank ||
      !storedConstantOf(opOperand(evaluation->op, 2), &fill) ||
      !mlirTypeEqual(fill.tensor.elementType, input->tensor.elementType))
    return refuse(matcher, "the amounts or the pad value are not constant");
  Strides whole = denseStrides(shape), inner = whole, from = denseStrides(&input->tensor.shape);
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t room = shape->sizes[axis] - input->tensor.shape.sizes[axis];
    const int64_t *pair = &amounts[axis + axis];
    if (pair[0] < 0 || pair[0] > room || pair[1] != room - pair[0])
      return refuseUnpredictable(matcher);
    inner.offset += pair[0] * whole.along[axis];
  }
  if (!allocateResult(matcher, evaluation, false))
    return false;
  elementsCopy(&evaluation->result, &whole, &fill, &(Strides){0}, shape->sizes, shape->rank);
  elementsCopy(&evaluation->result, &inner, input, &from, input->tensor.shape.sizes, shape->rank);
  return true;
}

static bool foldConcat(Matcher *matcher, Evaluation *evaluation) {
  const Shape *shape = &evaluation->tensor.shape;
  int64_t axis = opInteger(evaluation->op, "axis"), length = 0;
  bool splat = evaluation->allSplats;
  for (int i = 0; i < evaluation->operandCount; i++) {
    Shape part = evaluation->operands[i].tensor.shape;
    length += part.sizes[axis];
    part.sizes[axis] = shape->sizes[axis];
    if (!shapesEqual(&part, shape))
      return refuseUnpredictable(matcher);
    splat =
        splat && evaluation->tensor.element != ElementOther &&
        constantInteger(&evaluation->operands[i], 0) == constantInteger(evaluation->operands, 0);
  }
  if (length != shape->sizes[axis])
    return refuseUnpredictable(matcher);
  if (!allocateResult(matcher, evaluation, splat))
    return false;
  Strides to = denseStrides(shape);
  for (int i = 0; i < (splat ? 1 : evaluation->operandCount); i++) {
    const Constant *part = &evaluation->operands[i];
    Strides from = denseStrides(&part->tensor.shape);
    elementsCopy(&evaluation->result, &to, part, &from, part->tensor.shape.sizes,
                 splat ? 0 : shape->rank);
    to.offset += part->tensor.shape.sizes[axis] * to.along[axis];
  }
  return true;
}

// values [N, K, C] and indices [N, W] give [N, W, C].
static bool foldGather(Matcher *matcher, Evaluation *evaluation) {
  const Constant *values = &evaluation->operands[0], *indices = &evaluation->operands[1];
  const int64_t *sizes = values->tensor.shape.sizes, *counts = indices->tensor.shape.sizes;
  if (indices->tensor.element == ElementOther || sizes[0] != counts[0] ||
      !shapesEqual(&evaluation->tensor.shape, &(Shape){3, {sizes[0], counts[1], sizes[2]}}))
    return refuseUnpredictable(matcher);
  if (!allocateResult(matcher, evaluation, false))
    return false;
  for (int64_t row = 0; row < indices->count; row++) {
    int64_t index = constantInteger(indices, row);
    if (index < 0 || index >= sizes[1])
      return refuseUnpredictable(matcher);
    Strides to = {row * sizes[2], {1}},
            from = {(row / counts[1] * sizes[1] + index) * sizes[2], {1}};
    elementsCopy(&evaluation->result, &to, values, &from, &sizes[2], 1);
  }
  return true;
}

static bool match(Matcher *matcher, void *evaluation) {
  OpKind kind = matcher->kind;
  if (((opKindTraits(kind) & TraitOther) && kind != OpGather) ||
      !readOperands(matcher, evaluation, false))
    return false;
  switch (kind) {
  case OpTile:
    return foldTile(matcher, evaluation);
  case OpPad:
    return foldPad(matcher, evaluation);
  case OpConcat:
    return foldConcat(matcher, evaluation);
  case OpGather:
    return foldGather(matcher, evaluation);
  default:
    return foldView(matcher, evaluation);
  }
}

const Rule foldMovementRule = {
    .name = "fold-movement",
    .summary = "the op was evaluated on constants",
    .roots = TraitMovement | TraitOther,
    .matchSize = sizeof(Evaluation),
    .match = match,
    .build = buildEvaluation,
};
