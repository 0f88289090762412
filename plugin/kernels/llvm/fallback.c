#include "plugin/kernels/llvm/fallback.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/resources.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/storage.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define BARRIER_ATTRIBUTE "tensormorph.barrier"

static bool touchesUnranked(MlirOperation op) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++) {
    MlirValue value =
        i < operands ? mlirOperationGetOperand(op, i) : mlirOperationGetResult(op, i - operands);
    if (mlirTypeIsAUnrankedTensor(mlirValueGetType(value)))
      return true;
  }
  return false;
}

bool checkLowerable(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (isTosa(op) && touchesUnranked(op))
      return fail(mlirOperationGetLocation(op), "cannot compile '%s' on a tensor of unknown rank",
                  opName(op));
    if (lacksData(op))
      return fail(mlirOperationGetLocation(op), "cannot compile a constant whose data is elided or "
                                                "cut short: export the model with its weights");
    Clamp clamp;
    if (hasFusedActivation(op) && !fusedClampOf(op, &clamp))
      return fail(mlirOperationGetLocation(op),
                  "cannot compile this fused activation: expected a clamp with ordered bounds of "
                  "the result's element type");
  }
  return true;
}

// How many leading operands the op's folder looks at.
static int foldedOperands(MlirOperation op) {
  static const char *const unary[] = {"tosa.abs", "tosa.cast",   "tosa.exp",
                                      "tosa.log", "tosa.negate", "tosa.reciprocal"};
  static const char *const binary[] = {"tosa.add",          "tosa.sub",   "tosa.mul",
                                       "tosa.intdiv",       "tosa.equal", "tosa.greater",
                                       "tosa.greater_equal"};
  if (opIs(op, "tosa.select"))
    return 3;
  return isOneOf(op, binary, COUNT_OF(binary)) ? 2 : isOneOf(op, unary, COUNT_OF(unary));
}

void raiseBarriers(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    for (int k = 0; k < foldedOperands(op); k++) {
      MlirValue operand = mlirOperationGetOperand(op, k);
      MlirType type = mlirValueGetType(operand);
      if (!mlirTypeIsARankedTensor(type) ||
          opIs(definingOp(operand), "builtin.unrealized_conversion_cast"))
        continue;
      Builder at = builderBefore(op);
      MlirOperation barrier = copyTensor(&at, operand);
      setAttribute(barrier, BARRIER_ATTRIBUTE, mlirUnitAttrGet(at.context));
      mlirOperationSetOperand(op, k, opResult(barrier));
    }
  }
}

void removeBarriers(Arena *arena, MlirOperation module) {
  OpList copies = collectOps(arena, module, "bufferization.alloc_tensor");
  for (int i = 0; i < copies.count; i++) {
    MlirOperation op = copies.items[i];
    if (hasAttribute(op, BARRIER_ATTRIBUTE)) {
      mlirValueReplaceAllUsesOfWith(opResult(op), mlirOperationGetOperand(op, 0));
      mlirOperationDestroy(op);
    }
  }
}

void inlineSmallResources(Arena *arena, MlirOperation module) {
  OpList constants = collectOps(arena, module, "tosa.const");
  for (int i = 0; i < constants.count; i++) {
    MlirAttribute values = opAttribute(constants.items[i], "values");
    Constant constant;
    if (!mlirAttributeIsADenseResourceElements(values) || !constantOfAttribute(values, &constant) ||
        constant.tensor.element == ElementBool)
      continue;
    size_t size = constant.count * elementBytes(constant.tensor.element);
    if (size <= SmallResourceBytes)
      setAttribute(
          constants.items[i], "values",
          mlirDenseElementsAttrRawBufferGet(mlirAttributeGetType(values), size, constant.data));
  }
}

static bool isStrided(MlirValue memref) {
  MlirType type = mlirValueGetType(memref);
  return mlirTypeIsAMemRef(type) && !mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type));
}

// Lowering also calls the library for an empty or dynamic buffer.
static bool isPlainBlock(MlirValue memref) {
  MlirType type = mlirValueGetType(memref);
  for (intptr_t axis = 0; mlirTypeIsAMemRef(type) && axis < mlirShapedTypeGetRank(type); axis++)
    if (mlirShapedTypeGetDimSize(type, axis) <= 0)
      return false;
  return !isStrided(memref);
}

void expandStridedCopies(Arena *arena, MlirOperation module) {
  OpList copies = collectOps(arena, module, "memref.copy");
  for (int i = 0; i < copies.count; i++) {
    MlirOperation copy = copies.items[i];
    MlirValue operands[] = {mlirOperationGetOperand(copy, 0), mlirOperationGetOperand(copy, 1)};
    if (isPlainBlock(operands[0]) && isPlainBlock(operands[1]))
      continue;
    Builder at = builderBefore(copy);
    buildAssignment(&at, "linalg.copy", operands[0], operands[1]);
    mlirOperationDestroy(copy);
  }
}
