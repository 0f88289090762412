#include "plugin/kernels/llvm/convention.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static const char *const barePointers = "llvm.bareptr";
static const char *const variableOutputs = "tensormorph.variable_outputs";

static MlirType signatureOf(MlirOperation function) {
  return mlirTypeAttrGetValue(opAttribute(function, "function_type"));
}

static bool anyDynamic(MlirType type, intptr_t (*count)(MlirType),
                       MlirType (*get)(MlirType, intptr_t)) {
  for (intptr_t i = 0; i < count(type); i++)
    if (isDynamic(get(type, i)))
      return true;
  return false;
}

bool takesVariableOutputs(MlirOperation function) {
  return hasAttribute(function, variableOutputs);
}

static void protectInputs(Arena *arena, MlirOperation function) {
  MlirContext context = mlirOperationGetContext(function);
  intptr_t count = mlirFunctionTypeGetNumInputs(signatureOf(function));
  MlirAttribute *attributes = ARENA_NEW(arena, MlirAttribute, count);
  for (intptr_t i = 0; i < count; i++)
    attributes[i] = mlirAttributeParseGet(context, stringRef("{bufferization.writable = false}"));
  setAttribute(function, "arg_attrs", mlirArrayAttrGet(context, count, attributes));
}

static bool isCalled(const OpList *calls, MlirOperation function) {
  for (int i = 0; i < calls->count; i++)
    if (mlirStringRefEqual(mlirFlatSymbolRefAttrGetValue(opAttribute(calls->items[i], "callee")),
                           symbolName(function)))
      return true;
  return false;
}

static void divertCallers(MlirOperation module, MlirOperation function) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  MlirOperation copy = mlirOperationClone(function);
  setParsedAttribute(copy, "sym_visibility", "\"private\"");
  MlirStringRef unique = mlirStringAttrGetValue(mlirSymbolTableInsert(symbols, copy));
  (void)mlirSymbolTableReplaceAllSymbolUses(symbolName(function), unique, module);
  mlirSymbolTableDestroy(symbols);
}

void chooseEntryPoints(Arena *arena, MlirOperation module, bool variableSizes) {
  OpList functions = collectOps(arena, module, "func.func");
  OpList calls = collectOps(arena, module, "func.call");
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = functions.items[i];
    MlirType type = signatureOf(function);
    bool varies = anyDynamic(type, mlirFunctionTypeGetNumInputs, mlirFunctionTypeGetInput);
    if (!isPublic(function) || mlirBlockIsNull(bodyOf(function)) ||
        (varies ? !variableSizes
                : anyDynamic(type, mlirFunctionTypeGetNumResults, mlirFunctionTypeGetResult)))
      continue;
    if (isCalled(&calls, function))
      divertCallers(parentOf(function), function);
    protectInputs(arena, function);
    setParsedAttribute(function, varies ? variableOutputs : barePointers, "unit");
    if (varies)
      setParsedAttribute(function, "llvm.emit_c_interface", "unit");
  }
}

static bool isEmpty(MlirType type) {
  for (int64_t axis = 0; mlirTypeIsAMemRef(type) && axis < mlirShapedTypeGetRank(type); axis++)
    if (mlirShapedTypeGetDimSize(type, axis) == 0)
      return true;
  return false;
}

// MLIR finds no strides for an empty buffer of several axes, and so cannot pass it as a pointer.
static void flattenEmptyArguments(MlirBlock entry) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++) {
    MlirValue argument = mlirBlockGetArgument(entry, i);
    MlirType type = mlirValueGetType(argument);
    if (!isEmpty(type))
      continue;
    Builder at = builderBefore(mlirBlockGetFirstOperation(entry));
    Attribute segments = {"operandSegmentSizes",
                          mlirDenseI32ArrayGet(at.context, 2, (int32_t[]){0, 0})};
    mlirValueReplaceAllUsesOfWith(
        argument, opResult(buildOp(&at, "memref.alloca", type, NULL, 0, &segments, 1)));
    mlirValueSetType(argument, mlirMemRefTypeContiguousGet(mlirShapedTypeGetElementType(type), 1,
                                                           (int64_t[]){0}, mlirAttributeGetNull()));
  }
}

static void deliver(MlirOperation exit, MlirValue result, MlirValue output, bool onlyExit) {
  MlirOperation source = definingOp(result);
  if (onlyExit && opIs(source, "memref.alloc") &&
      mlirTypeEqual(mlirValueGetType(result), mlirValueGetType(output))) {
    mlirValueReplaceAllUsesOfWith(result, output);
    mlirOperationDestroy(source);
    return;
  }
  Builder at = builderBefore(exit);
  buildOp(&at, "memref.copy", (MlirType){NULL}, (MlirValue[]){result, output}, 2, NULL, 0);
}

void passResultsAsArguments(Arena *arena, MlirOperation function) {
  MlirType type = signatureOf(function);
  if (!hasAttribute(function, barePointers) && !takesVariableOutputs(function))
    return;
  int count = (int)mlirFunctionTypeGetNumResults(type), keptCount = 0;
  MlirType *keptTypes = ARENA_NEW(arena, MlirType, count);
  MlirValue *outputs = ARENA_NEW(arena, MlirValue, count);
  for (int i = 0; i < count; i++) {
    MlirType result = mlirFunctionTypeGetResult(type, i);
    if (mlirTypeIsAMemRef(result))
      outputs[i] =
          mlirBlockAddArgument(bodyOf(function), result, mlirOperationGetLocation(function));
    else
      keptTypes[keptCount++] = result;
  }
  OpList exits = collectOps(arena, function, "func.return");
  bool straight = mlirBlockIsNull(mlirBlockGetNextInRegion(bodyOf(function)));
  for (int k = 0; k < exits.count; k++) {
    MlirOperation exit = exits.items[k];
    MlirValue *kept = ARENA_NEW(arena, MlirValue, count), *next = kept;
    for (int i = 0; i < count; i++) {
      if (mlirValueIsNull(outputs[i]))
        *next++ = mlirOperationGetOperand(exit, i);
      else
        deliver(exit, mlirOperationGetOperand(exit, i), outputs[i], straight);
    }
    mlirOperationSetOperands(exit, keptCount, kept);
  }
  if (!mlirOperationRemoveAttributeByName(function, stringRef(variableOutputs)))
    flattenEmptyArguments(bodyOf(function));
  mlirOperationRemoveAttributeByName(function, stringRef("arg_attrs"));
  mlirOperationRemoveAttributeByName(function, stringRef("res_attrs"));
  retypeFunction(arena, function, keptTypes, keptCount);
}
