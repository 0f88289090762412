#include "plugin/rules/common/weights.h"

#include "plugin/ir/function.h"
#include "plugin/ir/rounding.h"
#include "plugin/rules/common/path.h"
#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

static bool widensHalves(MlirOperation op) {
  return opKind(op) == OpCast && isHalf(sketchTensor(opOperand(op, 0)).element) &&
         sketchTensor(opResult(op)).element == ElementF32;
}

bool weightsOf(MlirOperation op, Weights *weights) {
  OpKind kind = opKind(op);
  if (kind == OpDepthwiseConv2d || (kind != OpGather && !opHasTrait(op, TraitAnchor)))
    return false;
  *weights = (Weights){op, kind != OpGather, .source = opOperand(op, kind != OpGather)};
  Tensor *tensor = &weights->tensor;
  if (!tensorOf(weights->source, tensor) || tensor->element != ElementF32 ||
      sketchTensor(opResult(op)).element != ElementF32 || elementCount(&tensor->shape) <= 0 ||
      (!opHasTrait(op, TraitConvolution) && tensor->shape.sizes[0] != 1))
    return false;
  weights->depthAxis = kind == OpMatmul ? 1 : tensor->shape.rank - 1;
  for (; weights->opCount < MostWeightOps; weights->opCount++) {
    MlirOperation producer = weights->ops[weights->opCount] = definingOp(weights->source);
    Shape shape = sketchTensor(weights->source).shape;
    if (shape.rank < 0 || elementCount(&shape) != elementCount(&tensor->shape))
      return false;
    if (!isLayoutOp(producer) && !widensHalves(producer))
      return constantOf(weights->source, &weights->constant) && !weights->constant.splat &&
             weights->constant.count <= MaxConstantElements;
    weights->source = opOperand(producer, 0);
  }
  return false;
}

bool fitBfloat(Matcher *matcher, const Weights *weights) {
  const Constant *constant = &weights->constant;
  double peak = *weightPeaks(matcher->scratch, constant, (WeightAxis){constant->count, 1});
  return peak <= highestValue(ElementBF16) / 2 ||
         refuse(matcher, "a weight is not finite, or nearly so");
}

static Constant asFloats(Arena *arena, const Constant *constant, const Tensor *floats) {
  Tensor tensor = *floats;
  tensor.shape = constant->tensor.shape;
  if (constant->tensor.element == ElementF32)
    return *constant;
  Elements wide = elementsCreate(arena, &tensor, false);
  for (int64_t i = 0; i < wide.count; i++)
    ((float *)wide.data)[i] = (float)constantReal(constant, i);
  return elementsAsConstant(&wide);
}

Elements readWeights(Arena *arena, const Weights *weights, int64_t multiple) {
  Constant values = asFloats(arena, &weights->constant, &weights->tensor);
  for (int i = weights->opCount - 1; i >= 0; i--) {
    Permutation permutation;
    if (permutationOf(weights->ops[i], &permutation)) {
      Elements moved = elementsTranspose(arena, &values, &permutation);
      values = elementsAsConstant(&moved);
    }
    values.tensor.shape = sketchTensor(opResult(weights->ops[i])).shape;
  }
  Tensor padded = weights->tensor;
  padded.shape.sizes[weights->depthAxis] =
      roundUp(padded.shape.sizes[weights->depthAxis], multiple);
  Elements result = elementsCreate(arena, &padded, false);
  memset(result.data, 0, result.count * sizeof(float));
  Strides to = denseStrides(&padded.shape), from = denseStrides(&weights->tensor.shape);
  elementsCopy(&result, &to, &values, &from, weights->tensor.shape.sizes, padded.shape.rank);
  return result;
}

MlirValue createBfloats(Rewriter *rewriter, const Weights *weights, const Elements *values) {
  Tensor tensor = retyped(rewriter, values->tensor, ElementBF16);
  Elements halves = elementsCreate(rewriter->scratch, &tensor, false);
  const uint32_t *bits = values->data;
  for (int64_t i = 0; i < halves.count; i++)
    ((uint16_t *)halves.data)[i] = (uint16_t)((bits[i] + 0x7FFF + ((bits[i] >> 16) & 1)) >> 16);
  return createVariant(rewriter, weights->source, &halves);
}

MlirValue createWidening(Rewriter *rewriter, MlirValue narrow) {
  MlirValue wide = createCast(rewriter, narrow, ElementF32);
  setAttribute(definingOp(wide), NARROW_ATTRIBUTE, mlirUnitAttrGet(rewriter->at.context));
  return wide;
}

OpList usersOfWeights(Arena *arena, const Weights *weights) {
  OpList users = {0};
  LIST_PUSH(arena, users, weights->user);
  FOR_EACH_USE(use, opOperand(weights->user, weights->operand)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (opKind(user) == opKind(weights->user) && !mlirOperationEqual(user, weights->user) &&
        (int)mlirOpOperandGetOperandNumber(use) == weights->operand &&
        inSameBlock(user, weights->user) && mlirOperationIsBeforeInBlock(weights->user, user) &&
        sketchTensor(opResult(user)).element == ElementF32 &&
        sketchTensor(opOperand(user, 0)).element == ElementF32)
      LIST_PUSH(arena, users, user);
  }
  return users;
}
