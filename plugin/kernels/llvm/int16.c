#include "plugin/kernels/llvm/int16.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinTypes.h>

static bool isInt16(MlirValue value) {
  Tensor tensor;
  return tensorOf(value, &tensor) && tensor.element == ElementI16;
}

// Stock MLIR pads the weights as if they had the input's type.
static void widenInt16Weights(MlirOperation op) {
  enum { Weights = 1, WeightZero = 4 };
  Builder at = builderBefore(op);
  MlirType i16 = mlirIntegerTypeGet(at.context, 16);
  MlirValue weights = opOperand(op, Weights), zero = opOperand(op, WeightZero);
  double value = 0;
  if (!uniformValueOf(zero, &value))
    return;
  MlirType type = withElement(mlirValueGetType(weights), i16);
  mlirOperationSetOperand(op, Weights,
                          opResult(buildOp(&at, "tosa.cast", type, &weights, 1, NULL, 0)));
  mlirOperationSetOperand(
      op, WeightZero, integerLike(&at, withElement(mlirValueGetType(zero), i16), (int64_t)value));
}

static MlirValue resizeOneByte(MlirOperation resize, MlirValue bytes) {
  Builder at = builderBefore(resize);
  MlirOperation copy = mlirOperationClone(resize);
  mlirBlockInsertOwnedOperationBefore(at.block, resize, copy);
  mlirOperationSetOperand(copy, 0, bytes);
  MlirValue sums = opResult(copy);
  mlirValueSetType(sums, withElement(opResultType(resize), mlirIntegerTypeGet(at.context, 32)));
  return opResult(buildOp(&at, "tosa.cast", opResultType(resize), &sums, 1, NULL, 0));
}

// Stock MLIR fails on one pixel and extrapolates at a negative offset. The kernel does neither, but
// sums in 32 bits, which hold one byte of the input at a time.
static void splitInt16Resize(MlirOperation op) {
  Builder at = builderBefore(op);
  MlirValue input = opOperand(op, 0);
  MlirValue high = withIntegerOperand(&at, "tosa.arithmetic_right_shift", input, 8);
  setParsedAttribute(definingOp(high), "round", "false");
  MlirValue parts[] = {
      withIntegerOperand(&at, "tosa.logical_left_shift", resizeOneByte(op, high), 8), {NULL}};
  parts[1] = resizeOneByte(op, withIntegerOperand(&at, "tosa.bitwise_and", input, 255));
  MlirOperation sum = buildOp(&at, "tosa.add", opResultType(op), parts, 2, NULL, 0);
  mlirValueReplaceAllUsesOfWith(opResult(op), opResult(sum));
  mlirOperationDestroy(op);
}

void respellInt16(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (opIs(op, "tosa.transpose_conv2d") && isInt16(opOperand(op, 0)))
      widenInt16Weights(op);
    else if (opIs(op, "tosa.resize") && isInt16(opOperand(op, 0)) && !isInt16(opResult(op)))
      splitInt16Resize(op);
  }
}
