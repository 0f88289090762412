#include "plugin/ir/inference.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

void pinValue(MlirValue value, const Tensor *pinned, MlirOperation following) {
  MlirType loose = mlirValueGetType(value);
  Builder builder = builderBefore(following);
  mlirValueSetType(value, typeOfTensor(pinned));
  MlirOperation cast = buildOp(&builder, "tensor.cast", loose, &value, 1, NULL, 0);
  for (MlirOpOperand use = mlirValueGetFirstUse(value), next; !mlirOpOperandIsNull(use);
       use = next) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    next = mlirOpOperandGetNextUse(use);
    if (!mlirOperationEqual(user, cast) && !isTosa(user))
      mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(use), opResult(cast));
  }
  destroyIfUnused(cast);
}

static bool isStatic(MlirValue value, Tensor *tensor) {
  return tensorOf(value, tensor) && elementCount(&tensor->shape) != DynamicSize;
}

// Its result has its operands' shape, which is not yet known.
static bool isOpen(MlirOperation op) {
  Tensor result;
  return (isUpstreamElementwise(op) || opIs(op, "tensor.bitcast")) &&
         !isStatic(opResult(op), &result);
}

// Stock inference would refine such an op's operands but not its result, which makes it invalid.
static MlirWalkResult shieldOperands(MlirOperation op, void *unused) {
  (void)unused;
  for (int i = 0; isOpen(op) && i < opOperandCount(op); i++) {
    Builder at = builderBefore(op);
    MlirValue operand = opOperand(op, i);
    if (!opIs(definingOp(operand), "tensor.cast") &&
        mlirTypeIsARankedTensor(mlirValueGetType(operand)))
      mlirOperationSetOperand(
          op, i,
          opResult(buildOp(&at, "tensor.cast", mlirValueGetType(operand), &operand, 1, NULL, 0)));
  }
  return MlirWalkResultAdvance;
}

// Looks through casts: until the value is static, or else through those that change nothing.
static MlirValue uncast(MlirValue value, bool toStatic) {
  Tensor tensor;
  while (
      opIs(definingOp(value), "tensor.cast") &&
      (toStatic ? !isStatic(value, &tensor) : haveSameType(value, opOperand(definingOp(value), 0))))
    value = opOperand(definingOp(value), 0);
  return value;
}

static void dropCasts(MlirOperation op, bool toStatic) {
  for (int i = 0; i < opOperandCount(op); i++) {
    MlirOperation cast = opProducer(op, i);
    mlirOperationSetOperand(op, i, uncast(opOperand(op, i), toStatic));
    while (opIs(cast, "tensor.cast") && isUnused(opResult(cast))) {
      MlirOperation earlier = opProducer(cast, 0);
      mlirOperationDestroy(cast);
      cast = earlier;
    }
  }
}

static MlirWalkResult pinResult(MlirOperation op, void *changed) {
  Tensor result, operand = {0};
  bool known = isOpen(op) && tensorOf(opResult(op), &result);
  for (int i = 0; known && i < opOperandCount(op); i++)
    known = isStatic(uncast(opOperand(op, i), true), &operand);
  if (isOpen(op))
    dropCasts(op, known);
  if (known) {
    result.shape = operand.shape;
    pinValue(opResult(op), &result, mlirOperationGetNextInBlock(op));
    *(bool *)changed = true;
  }
  return MlirWalkResultAdvance;
}

// A reshape or slice spells a dynamic size as -1, which lowering rejects once the result is static.
static MlirWalkResult spellOutSizes(MlirOperation op, void *unused) {
  (void)unused;
  int operand = opIs(op, "tosa.slice") ? 2 : 1;
  Tensor result;
  int64_t sizes[MaxRank];
  if ((!opIs(op, "tosa.slice") && !opIs(op, "tosa.reshape")) || !tensorOf(opResult(op), &result) ||
      shapeValues(opOperand(op, operand), sizes, MaxRank) != result.shape.rank)
    return MlirWalkResultAdvance;
  bool changed = false;
  for (int axis = 0; axis < result.shape.rank; axis++) {
    if (sizes[axis] == -1 && result.shape.sizes[axis] != DynamicSize) {
      sizes[axis] = result.shape.sizes[axis];
      changed = true;
    }
  }
  if (changed) {
    Builder builder = builderBefore(op);
    MlirOperation old = opProducer(op, operand);
    MlirType list = mlirAttributeGetType(opAttribute(old, "values"));
    Attribute values = {"values", mlirDenseElementsAttrRawBufferGet(
                                      list, result.shape.rank * sizeof *sizes, sizes)};
    mlirOperationSetOperand(
        op, operand,
        opResult(buildOp(&builder, "tosa.const_shape", opResultType(old), NULL, 0, &values, 1)));
    destroyIfUnused(old);
  }
  return MlirWalkResultAdvance;
}

bool inferShapes(PassInstance *pass, MlirOperation function) {
  for (bool changed = true; changed;) {
    mlirOperationWalk(function, shieldOperands, NULL, MlirWalkPostOrder);
    if (!hostRunPipeline(pass, function, SHAPE_INFERENCE))
      return false;
    changed = false;
    mlirOperationWalk(function, pinResult, &changed, MlirWalkPostOrder);
  }
  mlirOperationWalk(function, spellOutSizes, NULL, MlirWalkPostOrder);
  return true;
}
