#include "plugin/ir/signature.h"

#include "plugin/ir/function.h"
#include "plugin/ir/inference.h"
#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

PointerMap calledFunctions(Arena *arena, MlirOperation root) {
  OpList ops = collectOps(arena, root, NULL);
  PointerMap called = {0};
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (!opIs(op, "func.call") && !opIs(op, "func.constant"))
      continue;
    MlirAttribute callee = opAttribute(op, opIs(op, "func.call") ? "callee" : "value");
    pointerMapSet(arena, &called, mlirFlatSymbolRefAttrGetValue(callee).data, i);
  }
  return called;
}

// An unranked tensor has more than any ranked one.
static int64_t openSizes(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsARankedTensor(type))
    return INT64_MAX;
  int64_t count = 0;
  for (int64_t axis = 0; axis < mlirShapedTypeGetRank(type); axis++)
    count += mlirShapedTypeIsDynamicDim(type, axis);
  return count;
}

// Inference keeps the result types by casting back to them.
static void skipLooseningCasts(MlirOperation terminator, int index) {
  for (MlirOperation cast = opProducer(terminator, index);
       opIs(cast, "tensor.cast") && openSizes(opOperand(cast, 0)) <= openSizes(opResult(cast));
       cast = opProducer(terminator, index)) {
    mlirOperationSetOperand(terminator, index, opOperand(cast, 0));
    destroyIfUnused(cast);
  }
}

void returnInferredTypes(Arena *arena, MlirOperation function) {
  MlirOperation terminator = mlirBlockGetTerminator(bodyOf(function));
  if (!mlirBlockIsNull(mlirBlockGetNextInRegion(bodyOf(function))) ||
      !opIs(terminator, "func.return"))
    return;
  MlirType *results = ARENA_NEW(arena, MlirType, opOperandCount(terminator));
  for (int i = 0; i < opOperandCount(terminator); i++) {
    skipLooseningCasts(terminator, i);
    results[i] = mlirValueGetType(opOperand(terminator, i));
  }
  retypeFunction(arena, function, results, opOperandCount(terminator));
}

static bool hasLooseShapes(Arena *arena, MlirOperation function) {
  OpList ops = collectOps(arena, function, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    bool inferable = isTosa(op) || isUpstreamElementwise(op);
    for (intptr_t k = 0; inferable && k < mlirOperationGetNumResults(op); k++)
      if (isDynamic(mlirValueGetType(mlirOperationGetResult(op, k))))
        return true;
  }
  return false;
}

static bool hasStaticInputs(MlirOperation function) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(bodyOf(function)); i++)
    if (isDynamic(mlirValueGetType(mlirBlockGetArgument(bodyOf(function), i))))
      return false;
  return true;
}

bool inferResults(Arena *arena, PassInstance *pass, MlirOperation module) {
  OpList functions = definedFunctions(arena, module);
  PointerMap called = calledFunctions(arena, module);
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = functions.items[i];
    if (hasLooseShapes(arena, function) && !inferShapes(pass, function))
      return false;
    if (isPublic(function) && hasStaticInputs(function) &&
        pointerMapGet(&called, symbolName(function).data) < 0)
      returnInferredTypes(arena, function);
  }
  return true;
}
