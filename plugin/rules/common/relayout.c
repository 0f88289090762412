#include "plugin/rules/common/relayout.h"

#include "plugin/rules/common/growth.h"
#include <mlir-c/BuiltinAttributes.h>

static bool hasRank(MlirValue value, int rank) {
  Tensor tensor;
  return tensorOf(value, &tensor) && tensor.shape.rank == rank && tensor.element != ElementOther;
}

static bool hasConstantShapes(MlirOperation op, int operands, int length) {
  int64_t values[2 * MaxRank];
  for (int i = 1; i <= operands; i++)
    if (shapeValues(opOperand(op, i), values, COUNT_OF(values)) != length)
      return false;
  return true;
}

// Such an op was left unfolded to spare a copy. On a permuted constant of its own, it would fold.
static bool onlyReadsSharedWeights(MlirOperation op) {
  bool shared = false;
  for (int i = 0; i < dataOperandCount(op); i++) {
    if (!opHasTrait(opProducer(op, i), TraitConstant))
      return false;
    shared |= isSharedWeight(opOperand(op, i));
  }
  return shared;
}

bool canRelayout(MlirOperation op, const Permutation *permutation, bool windows) {
  OpKind kind = opKind(op);
  int rank = permutation->rank, traits = opKindTraits(kind);
  if (kind == OpUnknown || !hasRank(opResult(op), kind == OpArgmax ? rank - 1 : rank) ||
      onlyReadsSharedWeights(op))
    return false;
  for (int i = 0; i < dataOperandCount(op); i++)
    if (!hasRank(opOperand(op, i), rank))
      return false;
  bool keepsLastAxis = permutation->axes[rank - 1] == rank - 1;
  Constant weights;
  if (traits & (TraitConvolution | TraitPool))
    return windows && keepsLastAxis && permutation->axes[0] == 0 &&
           ((traits & TraitPool) || constantOf(opOperand(op, 1), &weights));
  switch (kind) {
  case OpRescale:
    return keepsLastAxis || !opFlag(op, "per_channel");
  case OpSlice:
    return hasConstantShapes(op, 2, rank);
  case OpTile:
    return hasConstantShapes(op, 1, rank);
  case OpPad:
    return hasConstantShapes(op, 1, 2 * rank);
  case OpConcat:
  case OpReverse:
  case OpIdentity:
    return true;
  default:
    return (traits & (TraitElementwise | TraitReduction)) != 0;
  }
}

Permutation resultPermutation(MlirOperation op, const Permutation *permutation) {
  if (opKind(op) != OpArgmax)
    return *permutation;
  int64_t dropped = opInteger(op, "axis");
  Permutation rest = {0};
  for (int i = 0; i < permutation->rank; i++)
    if (permutation->axes[i] != dropped)
      rest.axes[rest.rank++] = permutation->axes[i] - (permutation->axes[i] > dropped);
  return rest;
}

static void permuteConstant(Rewriter *rewriter, MlirOperation op, int operand,
                            const Permutation *permutation) {
  Constant constant;
  if (!constantOf(opOperand(op, operand), &constant))
    return;
  Tensor permuted = permuteTensor(&constant.tensor, permutation);
  if (shapesEqual(&permuted.shape, &constant.tensor.shape) &&
      (constant.splat || actsAsReshape(&constant.tensor.shape, permutation)))
    return;
  Elements elements = elementsTranspose(rewriter->scratch, &constant, permutation);
  replaceOperand(rewriter, op, operand, createVariant(rewriter, opOperand(op, operand), &elements));
}

static void permuteShape(Rewriter *rewriter, MlirOperation op, int operand,
                         const Permutation *permutation) {
  int64_t values[2 * MaxRank];
  int count = shapeValues(opOperand(op, operand), values, COUNT_OF(values));
  permuteGroups(values, count / permutation->rank, permutation);
  replaceOperand(rewriter, op, operand, createShape(rewriter, values, count));
}

static void permuteWindow(Rewriter *rewriter, MlirOperation op, const Permutation *permutation) {
  static const char *const names[] = {"kernel", "stride", "dilation", "pad", "out_pad"};
  Permutation spatial = {.rank = permutation->rank - 2};
  for (int i = 0; i < spatial.rank; i++)
    spatial.axes[i] = permutation->axes[i + 1] - 1;
  for (int i = 0; i < COUNT_OF(names); i++) {
    int64_t values[6];
    if (mlirAttributeIsNull(opAttribute(op, names[i])) ||
        !mlirOperationHasInherentAttributeByName(op, stringRef(names[i])))
      continue;
    int count = opIntegers(op, names[i], values, COUNT_OF(values));
    permuteGroups(values, count / spatial.rank, &spatial);
    replaceIntegers(rewriter, op, names[i], values, count);
  }
  Permutation depthwise = {4, {spatial.axes[0], spatial.axes[1], 2, 3}};
  if (opHasTrait(op, TraitConvolution))
    permuteConstant(rewriter, op, 1, opKind(op) == OpDepthwiseConv2d ? &depthwise : permutation);
}

void relayout(Rewriter *rewriter, MlirOperation op, const Permutation *permutation) {
  OpKind kind = opKind(op);
  Permutation ofResult = resultPermutation(op, permutation);
  Tensor result = sketchTensor(opResult(op)), permuted = permuteTensor(&result, &ofResult);
  mlirValueSetType(opResult(op), typeOfTensor(&permuted));
  insertBefore(rewriter, op);
  for (int i = 0; i < dataOperandCount(op); i++)
    permuteConstant(rewriter, op, i, permutation);
  if (kind == OpSlice || kind == OpTile || kind == OpPad)
    permuteShape(rewriter, op, 1, permutation);
  if (kind == OpSlice)
    permuteShape(rewriter, op, 2, permutation);
  if (opHasTrait(op, TraitConvolution | TraitPool))
    permuteWindow(rewriter, op, permutation);
  if (kind == OpReverse || opHasTrait(op, TraitReduction | TraitConcat)) {
    int axis = invertPermutation(permutation).axes[opInteger(op, "axis")];
    replaceAttribute(rewriter, op, "axis",
                     mlirIntegerAttrGet(mlirAttributeGetType(opAttribute(op, "axis")), axis));
  }
}

MlirValue permuteValue(Rewriter *rewriter, MlirValue value, const Permutation *permutation) {
  Tensor tensor = sketchTensor(value), permuted = permuteTensor(&tensor, permutation);
  insertAfter(rewriter, value);
  if (!actsAsReshape(&tensor.shape, permutation))
    return createTranspose(rewriter, value, permutation, typeOfTensor(&permuted));
  // An expanded vector is expanded anew. Being of another rank, its source is not changing its
  // layout.
  MlirOperation producer = definingOp(value);
  if (opKind(producer) == OpReshape &&
      sketchTensor(opOperand(producer, 0)).shape.rank != tensor.shape.rank)
    value = opOperand(producer, 0);
  return createReshape(rewriter, value, typeOfTensor(&permuted));
}

void relayoutAndRestore(Rewriter *rewriter, MlirOperation op, const Permutation *permutation) {
  Permutation ofResult = resultPermutation(op, permutation), back = invertPermutation(&ofResult);
  relayout(rewriter, op, permutation);
  MlirValue restored = permuteValue(rewriter, opResult(op), &back);
  if (!mlirValueEqual(restored, opResult(op)))
    interpose(rewriter, opResult(op), restored);
}
