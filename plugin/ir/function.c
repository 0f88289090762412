#include "plugin/ir/function.h"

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

OpList definedFunctions(Arena *arena, MlirOperation root) {
  OpList all = collectOps(arena, root, "func.func"), defined = {0};
  for (int i = 0; i < all.count; i++)
    if (!mlirBlockIsNull(bodyOf(all.items[i])))
      LIST_PUSH(arena, defined, all.items[i]);
  return defined;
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
