#include "plugin/kernels/llvm/fallback.h"

#include "plugin/host/bridges.h"
#include "plugin/kernels/emit/memory.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Quant.h>

#define BARRIER_ATTRIBUTE "tensormorph.barrier"

enum { SmallResourceBytes = 256 << 10 };

static bool isOneOf(MlirOperation op, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (opIs(op, names[i]))
      return true;
  return false;
}

static MlirType withElement(MlirType type, MlirType element) {
  Tensor tensor;
  return tensorOfType(type, &tensor) ? tensorType(&tensor.shape, element) : type;
}

static MlirType storageOf(MlirType type) {
  Tensor tensor;
  if (!tensorOfType(type, &tensor))
    return type;
  MlirType element = tensor.elementType;
  if (mlirTypeIsAQuantizedType(element))
    element = mlirQuantizedTypeGetStorageType(element);
  if (mlirTypeIsAInteger(element))
    element = mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(element));
  return withElement(type, element);
}

// The type that tells stock lowering that the values are unsigned, or null if they are not.
static MlirType unsignedTypeOf(MlirType type) {
  Tensor tensor;
  if (!tensorOfType(type, &tensor))
    return (MlirType){NULL};
  MlirType element = tensor.elementType;
  if (mlirTypeIsAQuantizedType(element) && !mlirQuantizedTypeIsSigned(element))
    element = mlirIntegerTypeUnsignedGet(mlirTypeGetContext(type),
                                         mlirQuantizedTypeGetStorageTypeIntegralWidth(element));
  return mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element)
             ? withElement(type, element)
             : (MlirType){NULL};
}

static MlirValue castTo(const Builder *at, MlirValue value, MlirType type) {
  return mlirOperationGetResult(
      buildOp(at, "builtin.unrealized_conversion_cast", type, &value, 1, NULL, 0), 0);
}

// These few ops read the sign from their types. Their lowering drops it, and the casts cancel.
static bool readsSign(MlirOperation op) {
  static const char *const names[] = {"tosa.cast", "tosa.clamp", "tosa.max_pool2d"};
  return isOneOf(op, names, COUNT_OF(names));
}

static void keepSignAround(MlirOperation op) {
  Builder at = builderBefore(op);
  MlirValue input = mlirOperationGetOperand(op, 0), result = mlirOperationGetResult(op, 0);
  MlirType inputType = unsignedTypeOf(mlirValueGetType(input));
  MlirType resultType = unsignedTypeOf(mlirValueGetType(result));
  if (!mlirTypeIsNull(inputType))
    mlirOperationSetOperand(op, 0, castTo(&at, input, inputType));
  mlirValueSetType(result,
                   mlirTypeIsNull(resultType) ? storageOf(mlirValueGetType(result)) : resultType);
  if (mlirTypeIsNull(resultType))
    return;
  at.before = mlirOperationGetNextInBlock(op);
  MlirValue plain = castTo(&at, result, storageOf(resultType));
  mlirValueReplaceAllUsesExcept(result, plain, 1, (MlirOperation[]){definingOp(plain)});
}

static void retypeValues(MlirOperation constant) {
  MlirAttribute values = opAttribute(constant, "values");
  MlirType type = storageOf(mlirAttributeGetType(values));
  Tensor tensor;
  if (mlirTypeEqual(type, mlirAttributeGetType(values)) || !tensorOfType(type, &tensor))
    return;
  size_t size = elementBytes(tensor.element);
  const void *data = NULL;
  if (mlirAttributeIsADenseElements(values)) {
    data = mlirDenseElementsAttrGetRawData(values);
    size *= mlirDenseElementsAttrIsSplat(values) ? 1 : elementCount(&tensor.shape);
  } else if (mlirAttributeIsADenseResourceElements(values)) {
    data = hostResourceBytes(values, &size);
  }
  MlirAttribute retyped = mlirDenseElementsAttrRawBufferGet(type, size, data);
  if (!mlirAttributeIsNull(retyped))
    setAttribute(constant, "values", retyped);
}

static void retypeArguments(MlirOperation op) {
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); r++)
    for (MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, r));
         !mlirBlockIsNull(block); block = mlirBlockGetNextInRegion(block))
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++) {
        MlirValue argument = mlirBlockGetArgument(block, i);
        mlirValueSetType(argument, storageOf(mlirValueGetType(argument)));
      }
}

static void retypeSignature(Arena *arena, MlirOperation function) {
  MlirType type = mlirTypeAttrGetValue(opAttribute(function, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(type),
           results = mlirFunctionTypeGetNumResults(type);
  MlirType *types = ARENA_NEW(arena, MlirType, inputs + results);
  for (intptr_t i = 0; i < inputs + results; i++)
    types[i] = storageOf(i < inputs ? mlirFunctionTypeGetInput(type, i)
                                    : mlirFunctionTypeGetResult(type, i - inputs));
  type = mlirFunctionTypeGet(mlirTypeGetContext(type), inputs, types, results, types + inputs);
  setAttribute(function, "function_type", mlirTypeAttrGet(type));
}

// Users come first, so that an op still sees the original types of its operands.
void useSignlessTypes(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = ops.count - 1; i >= 0; i--) {
    MlirOperation op = ops.items[i];
    if (readsSign(op)) {
      keepSignAround(op);
      continue;
    }
    for (intptr_t k = 0; k < mlirOperationGetNumResults(op); k++) {
      MlirValue result = mlirOperationGetResult(op, k);
      mlirValueSetType(result, storageOf(mlirValueGetType(result)));
    }
    if (opIs(op, "tosa.const"))
      retypeValues(op);
    if (opIs(op, "func.func"))
      retypeSignature(arena, op);
  }
  for (int i = 0; i < ops.count; i++)
    retypeArguments(ops.items[i]);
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
      if (!mlirTypeIsARankedTensor(type) || !mlirTypeIsNull(unsignedTypeOf(type)))
        continue;
      Builder at = builderBefore(op);
      MlirOperation barrier = copyTensor(&at, operand);
      setAttribute(barrier, BARRIER_ATTRIBUTE, mlirUnitAttrGet(at.context));
      mlirOperationSetOperand(op, k, mlirOperationGetResult(barrier, 0));
    }
  }
}

void removeBarriers(Arena *arena, MlirOperation module) {
  OpList copies = collectOps(arena, module, "bufferization.alloc_tensor");
  for (int i = 0; i < copies.count; i++) {
    MlirOperation op = copies.items[i];
    if (hasAttribute(op, BARRIER_ATTRIBUTE)) {
      mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), mlirOperationGetOperand(op, 0));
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
    if (mlirOperationGetNumResults(op) == 1 &&
        mlirTypeIsABF16(mlirValueGetType(mlirOperationGetResult(op, 0)))) {
      Text text = {0};
      textFormat(&text, "%s", bfloatRounding);
      return appendParsed(module, &text);
    }
  }
  return true;
}
