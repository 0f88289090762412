#include "plugin/kernels/llvm/signless.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/tensor.h"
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
  return opResult(buildOp(at, "builtin.unrealized_conversion_cast", type, &value, 1, NULL, 0));
}

// These two ops read the sign from their types. Their lowering drops it, and the casts cancel.
static bool readsSign(MlirOperation op) {
  static const char *const names[] = {"tosa.cast", "tosa.max_pool2d"};
  return isOneOf(op, names, COUNT_OF(names));
}

static void keepSignAround(MlirOperation op) {
  Builder at = builderBefore(op);
  MlirValue input = mlirOperationGetOperand(op, 0), result = opResult(op);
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

static MlirOperation flipTopBit(const Builder *at, MlirValue value, uint64_t topBit) {
  MlirType type = storageOf(mlirValueGetType(value));
  Tensor mask;
  tensorOfType(type, &mask);
  for (int axis = 0; axis < mask.shape.rank; axis++)
    mask.shape.sizes[axis] = 1;
  MlirType maskType = tensorType(&mask.shape, mask.elementType);
  Attribute values = {"values",
                      mlirDenseElementsAttrSplatGet(
                          maskType, mlirIntegerAttrGet(mask.elementType, (int64_t)-topBit))};
  MlirValue operands[] = {value,
                          opResult(buildOp(at, "tosa.const", maskType, NULL, 0, &values, 1))};
  return buildOp(at, "tosa.bitwise_xor", type, operands, 2, NULL, 0);
}

// Stock lowering reads unsigned bounds as signed. With the top bit flipped, signed order is right.
static void makeClampSigned(MlirOperation clamp) {
  MlirValue input = mlirOperationGetOperand(clamp, 0), result = opResult(clamp);
  if (mlirTypeIsNull(unsignedTypeOf(mlirValueGetType(input))))
    return;
  MlirType element = mlirShapedTypeGetElementType(storageOf(mlirValueGetType(input)));
  uint64_t topBit = UINT64_C(1) << (mlirIntegerTypeGetWidth(element) - 1);
  static const char *const bounds[] = {"min_val", "max_val"};
  for (int i = 0; i < COUNT_OF(bounds); i++) {
    uint64_t bound = mlirIntegerAttrGetValueUInt(opAttribute(clamp, bounds[i]));
    setAttribute(clamp, bounds[i], mlirIntegerAttrGet(element, (int64_t)(bound - topBit)));
  }
  Builder at = builderBefore(clamp);
  mlirOperationSetOperand(clamp, 0, opResult(flipTopBit(&at, input, topBit)));
  at.before = mlirOperationGetNextInBlock(clamp);
  MlirOperation back = flipTopBit(&at, result, topBit);
  mlirValueReplaceAllUsesExcept(result, opResult(back), 1, &back);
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
    if (opIs(op, "tosa.clamp"))
      makeClampSigned(op);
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
