#include "plugin/kernels/llvm/fallback.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/clamp.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/storage.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define BARRIER_ATTRIBUTE "tensormorph.barrier"

enum { MostElementBits = 36 };

bool hasLooseShapes(Arena *arena, MlirOperation root) {
  OpList ops = collectOps(arena, root, NULL);
  for (int i = 0; i < ops.count; i++)
    for (intptr_t k = 0; isTosa(ops.items[i]) && k < mlirOperationGetNumResults(ops.items[i]); k++)
      if (isDynamic(mlirValueGetType(mlirOperationGetResult(ops.items[i], k))))
        return true;
  return false;
}

static bool isUnranked(MlirValue value) {
  return mlirTypeIsAUnrankedTensor(mlirValueGetType(value));
}

static bool touches(MlirOperation op, bool (*test)(MlirValue value)) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++) {
    MlirValue value =
        i < operands ? mlirOperationGetOperand(op, i) : mlirOperationGetResult(op, i - operands);
    if (test(value))
      return true;
  }
  return false;
}

static bool isTooLarge(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  double count = 1;
  for (int64_t axis = 0; mlirTypeIsARankedTensor(type) && axis < mlirShapedTypeGetRank(type);
       axis++)
    if (!mlirShapedTypeIsDynamicDim(type, axis))
      count *= (double)mlirShapedTypeGetDimSize(type, axis);
  return count > (double)(INT64_C(1) << MostElementBits);
}

static bool lacksData(MlirOperation op) {
  if (!opIs(op, "tosa.const") && !opIs(op, "arith.constant"))
    return false;
  MlirAttribute values = opAttribute(op, isTosa(op) ? "values" : "value");
  Tensor tensor;
  size_t size = 0;
  if (!mlirAttributeIsADenseResourceElements(values) ||
      !tensorOfType(mlirAttributeGetType(values), &tensor))
    return false;
  return !hostResourceBytes(values, &size) ||
         size < (size_t)elementCount(&tensor.shape) * elementBytes(tensor.element);
}

bool checkLowerable(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (isTosa(op) && touches(op, isUnranked))
      return fail(mlirOperationGetLocation(op), "cannot compile '%s' on a tensor of unknown rank",
                  opName(op));
    if (touches(op, isTooLarge))
      return fail(mlirOperationGetLocation(op),
                  "cannot compile '%s' on a tensor past the limit of 2^%d elements", opName(op),
                  MostElementBits);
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
    MlirType element = mlirShapedTypeGetElementType(mlirValueGetType(operands[0]));
    MlirBlock body = mlirBlockCreate(2, (MlirType[]){element, element},
                                     (MlirLocation[]){at.location, at.location});
    MlirValue source = mlirBlockGetArgument(body, 0);
    buildOp(&(Builder){at.context, body, {NULL}, at.location}, "linalg.yield", (MlirType){NULL},
            &source, 1, NULL, 0);
    setAttribute(buildRegionOp(&at, "linalg.copy", operands, 2, body), "operandSegmentSizes",
                 mlirDenseI32ArrayGet(at.context, 2, (int32_t[]){1, 1}));
    mlirOperationDestroy(copy);
  }
}

// To nearest, ties to even; a NaN stays one.
static const char *const bfloatRounding =
    "llvm.func weak hidden @__truncsfbf2(%x: f32) -> bf16 {\n"
    "  %one = llvm.mlir.constant(1 : i32) : i32\n"
    "  %sixteen = llvm.mlir.constant(16 : i32) : i32\n"
    "  %belowHalf = llvm.mlir.constant(0x7FFF : i32) : i32\n"
    "  %nan = llvm.mlir.constant(0x7FC0 : i32) : i32\n"
    "  %bits = llvm.bitcast %x : f32 to i32\n"
    "  %kept = llvm.lshr %bits, %sixteen : i32\n"
    "  %odd = llvm.and %kept, %one : i32\n"
    "  %bias = llvm.add %belowHalf, %odd : i32\n"
    "  %sum = llvm.add %bits, %bias : i32\n"
    "  %rounded = llvm.lshr %sum, %sixteen : i32\n"
    "  %unordered = llvm.fcmp \"uno\" %x, %x : f32\n"
    "  %chosen = llvm.select %unordered, %nan, %rounded : i1, i32\n"
    "  %short = llvm.trunc %chosen : i32 to i16\n"
    "  %result = llvm.bitcast %short : i16 to bf16\n"
    "  llvm.return %result : bf16\n"
    "}\n";

bool defineBfloatRounding(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (mlirOperationGetNumResults(op) == 1 && mlirTypeIsABF16(opResultType(op))) {
      Text text = {0};
      textFormat(&text, "%s", bfloatRounding);
      return appendParsed(module, &text);
    }
  }
  return true;
}
