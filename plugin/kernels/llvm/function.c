#include "plugin/kernels/llvm/function.h"

#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

MlirBlock bodyOf(MlirOperation op) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}

MlirOperation parentOf(MlirOperation op) { return mlirOperationGetParentOperation(op); }

MlirStringRef symbolName(MlirOperation op) {
  return mlirStringAttrGetValue(opAttribute(op, "sym_name"));
}

bool isPublic(MlirOperation function) {
  MlirAttribute visibility = opAttribute(function, "sym_visibility");
  return mlirAttributeIsNull(visibility) ||
         mlirStringRefEqual(mlirStringAttrGetValue(visibility), stringRef("public"));
}

bool isDynamic(MlirType type) {
  return mlirTypeIsAShaped(type) && !mlirShapedTypeHasStaticShape(type);
}

bool hasAttribute(MlirOperation op, const char *name) {
  return !mlirAttributeIsNull(opAttribute(op, name));
}

void setAttribute(MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(op, stringRef(name), value);
}

void setParsedAttribute(MlirOperation op, const char *name, const char *text) {
  setAttribute(op, name, mlirAttributeParseGet(mlirOperationGetContext(op), stringRef(text)));
}

void retypeFunction(Arena *arena, MlirOperation function, const MlirType *results, int count) {
  MlirBlock entry = bodyOf(function);
  intptr_t inputCount = mlirBlockGetNumArguments(entry);
  MlirType *inputs = ARENA_NEW(arena, MlirType, inputCount);
  for (intptr_t i = 0; i < inputCount; i++)
    inputs[i] = mlirValueGetType(mlirBlockGetArgument(entry, i));
  MlirType type =
      mlirFunctionTypeGet(mlirOperationGetContext(function), inputCount, inputs, count, results);
  setAttribute(function, "function_type", mlirTypeAttrGet(type));
}

MlirValue integerLike(const Builder *at, MlirType type, int64_t value) {
  MlirType element = mlirShapedTypeGetElementType(type);
  Text text = {0};
  textFormat(&text, "tensor<");
  for (int64_t axis = 0; axis < mlirShapedTypeGetRank(type); axis++)
    textFormat(&text, "1x");
  textFormat(&text, "i%u>", mlirIntegerTypeGetWidth(element));
  MlirType unit = mlirTypeParseGet(at->context, stringRef(textString(&text)));
  textFree(&text);
  Attribute values = {"values",
                      mlirDenseElementsAttrSplatGet(unit, mlirIntegerAttrGet(element, value))};
  return opResult(buildOp(at, "tosa.const", unit, NULL, 0, &values, 1));
}

MlirValue withIntegerOperand(const Builder *at, const char *name, MlirValue tensor, int64_t value) {
  MlirType type = mlirValueGetType(tensor);
  MlirValue operands[] = {tensor, integerLike(at, type, value)};
  return opResult(buildOp(at, name, type, operands, 2, NULL, 0));
}

void appendEscaped(Text *text, const char *data, size_t length) {
  for (size_t i = 0; i < length; i++)
    textFormat(text, "\\%02X", (unsigned char)data[i]);
}

MlirOperation buildRegionOp(const Builder *at, const char *name, const MlirValue *operands,
                            int operandCount, MlirBlock body) {
  MlirOperationState state = mlirOperationStateGet(stringRef(name), at->location);
  if (operandCount > 0)
    mlirOperationStateAddOperands(&state, operandCount, operands);
  MlirRegion region = mlirRegionCreate();
  if (!mlirBlockIsNull(body))
    mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(at->block, at->before, op);
  return op;
}

void moveContents(MlirOperation from, MlirOperation to) {
  for (MlirOperation op; !mlirOperationIsNull(op = mlirBlockGetFirstOperation(bodyOf(from)));) {
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(bodyOf(to), op);
  }
}

bool appendParsed(MlirOperation module, Text *text) {
  MlirModule parsed =
      mlirModuleCreateParse(mlirOperationGetContext(module), stringRef(textString(text)));
  textFree(text);
  if (mlirModuleIsNull(parsed))
    return false;
  moveContents(mlirModuleGetOperation(parsed), module);
  mlirModuleDestroy(parsed);
  return true;
}

bool isOneOf(MlirOperation op, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (opIs(op, names[i]))
      return true;
  return false;
}
