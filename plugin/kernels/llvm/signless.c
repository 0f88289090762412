#include "plugin/kernels/llvm/signless.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/resources.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Quant.h>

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

static bool isUnsigned(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsARankedTensor(type))
    return false;
  MlirType element = mlirShapedTypeGetElementType(type);
  return mlirTypeIsAQuantizedType(element)
             ? !mlirQuantizedTypeIsSigned(element)
             : mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element);
}

static MlirType storedElement(MlirValue value) {
  return mlirShapedTypeGetElementType(storageOf(mlirValueGetType(value)));
}

static unsigned widthOf(MlirValue value) { return mlirIntegerTypeGetWidth(storedElement(value)); }

static MlirOperation flipTopBit(const Builder *at, MlirValue value) {
  MlirType type = storageOf(mlirValueGetType(value));
  MlirValue operands[] = {value,
                          integerLike(at, type, (int64_t)(UINT64_MAX << (widthOf(value) - 1)))};
  return buildOp(at, "tosa.bitwise_xor", type, operands, 2, NULL, 0);
}

// With the top bit flipped, signed order is unsigned order.
static void compareAsSigned(MlirOperation op) {
  Builder at = builderBefore(op);
  MlirValue result = opResult(op);
  static const char *const bounds[] = {"min_val", "max_val"};
  for (int i = 0; i < COUNT_OF(bounds) && opIs(op, "tosa.clamp"); i++) {
    uint64_t bound = mlirIntegerAttrGetValueUInt(opAttribute(op, bounds[i]));
    bound -= UINT64_C(1) << (widthOf(result) - 1);
    setAttribute(op, bounds[i], mlirIntegerAttrGet(storedElement(result), (int64_t)bound));
  }
  for (int i = 0; i < opOperandCount(op); i++)
    mlirOperationSetOperand(op, i, opResult(flipTopBit(&at, opOperand(op, i))));
  if (!isUnsigned(result) || opIs(op, "tosa.argmax"))
    return;
  at.before = mlirOperationGetNextInBlock(op);
  MlirOperation back = flipTopBit(&at, result);
  mlirValueReplaceAllUsesExcept(result, opResult(back), 1, &back);
}

static MlirValue convertTo(const Builder *at, const char *name, MlirValue value, MlirType element) {
  MlirType type = withElement(mlirValueGetType(value), element);
  return opResult(buildOp(at, name, type, &value, 1, NULL, 0));
}

// Gives the cast an operand that it reads rightly as signed. False if no type is wide enough.
static bool castAsSigned(MlirOperation cast) {
  Builder at = builderBefore(cast);
  MlirValue input = opOperand(cast, 0), result = opResult(cast);
  MlirType from = storedElement(input), to = storedElement(result);
  if (isUnsigned(input) && (widthOf(input) == 8 || widthOf(input) == 16)) {
    // Kernels know these ops, and convert a weight behind them only once.
    int64_t mask = (INT64_C(1) << widthOf(input)) - 1;
    input = convertTo(&at, "tosa.cast", input, mlirIntegerTypeGet(at.context, 32));
    input = withIntegerOperand(&at, "tosa.bitwise_and", input, mask);
  } else if (mlirTypeIsAFloat(to)) {
    input = convertTo(&at, "arith.uitofp", input, to);
  } else if (mlirTypeIsAFloat(from)) {
    if (widthOf(result) >= 64)
      return false;
    input = convertTo(&at, "tosa.cast", input, mlirIntegerTypeGet(at.context, 64));
    input = withIntegerOperand(&at, "tosa.maximum", input, 0);
    input = withIntegerOperand(&at, "tosa.minimum", input, (INT64_C(1) << widthOf(result)) - 1);
  } else if (isUnsigned(input) && widthOf(result) > widthOf(input)) {
    input = convertTo(&at, "arith.extui", input, to);
  }
  mlirOperationSetOperand(cast, 0, input);
  return true;
}

// Makes a TOSA op on unsigned values right on signless ones, or reports that it cannot be.
static bool keepMeaning(MlirOperation op) {
  static const char *const ordering[] = {
      "tosa.argmax",  "tosa.clamp",   "tosa.greater",    "tosa.greater_equal", "tosa.max_pool2d",
      "tosa.maximum", "tosa.minimum", "tosa.reduce_max", "tosa.reduce_min"};
  static const char *const signedOnly[] = {
      "tosa.abs",    "tosa.arithmetic_right_shift", "tosa.avg_pool2d", "tosa.conv2d",
      "tosa.conv3d", "tosa.depthwise_conv2d",       "tosa.matmul",     "tosa.negate",
      "tosa.table",  "tosa.transpose_conv2d"};
  bool readsUnsigned = false;
  for (int i = 0; i < opOperandCount(op); i++)
    readsUnsigned |= isUnsigned(opOperand(op, i));
  bool kept = true;
  if (opIs(op, "tosa.cast") && (readsUnsigned || isUnsigned(opResult(op))))
    kept = castAsSigned(op);
  else if (!readsUnsigned)
    return true;
  else if (isOneOf(op, ordering, COUNT_OF(ordering)))
    compareAsSigned(op);
  else if (opIs(op, "tosa.mul") || opIs(op, "tosa.resize"))
    kept = mlirTypeEqual(storedElement(opOperand(op, 0)), storedElement(opResult(op)));
  else
    kept = !isOneOf(op, signedOnly, COUNT_OF(signedOnly));
  return kept || fail(mlirOperationGetLocation(op),
                      "cannot compile '%s' on these unsigned values: cast them to a signed type",
                      opName(op));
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
    if (belongsInBlob(&tensor, size)) {
      setAttribute(constant, "values", hostRetypeResource(values, type));
      return;
    }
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
bool useSignlessTypes(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = ops.count - 1; i >= 0; i--) {
    MlirOperation op = ops.items[i];
    if (!keepMeaning(op))
      return false;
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
  return true;
}
