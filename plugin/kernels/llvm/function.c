#include "plugin/kernels/llvm/function.h"

#include "plugin/ir/limits.h"
#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

void setParsedAttribute(MlirOperation op, const char *name, const char *text) {
  setAttribute(op, name, mlirAttributeParseGet(mlirOperationGetContext(op), stringRef(text)));
}

MlirValue integerLike(const Builder *at, MlirType type, int64_t value) {
  MlirType element = mlirShapedTypeGetElementType(type);
  int64_t ones[MostAxes], rank = mlirShapedTypeGetRank(type);
  for (int64_t axis = 0; axis < rank; axis++)
    ones[axis] = 1;
  MlirType signless = mlirIntegerTypeGet(at->context, mlirIntegerTypeGetWidth(element));
  MlirType unit = mlirRankedTensorTypeGet(rank, ones, signless, mlirAttributeGetNull());
  Attribute values = {"values",
                      mlirDenseElementsAttrSplatGet(unit, mlirIntegerAttrGet(element, value))};
  return opResult(buildOp(at, "tosa.const", unit, NULL, 0, &values, 1));
}

MlirValue withIntegerOperand(const Builder *at, const char *name, MlirValue tensor, int64_t value) {
  MlirType type = mlirValueGetType(tensor);
  MlirValue operands[] = {tensor, integerLike(at, type, value)};
  return opResult(buildOp(at, name, type, operands, 2, NULL, 0));
}

MlirOperation buildCall(const Builder *at, const char *callee, MlirType result,
                        const MlirValue *operands, int count) {
  Attribute attribute = {"callee", mlirFlatSymbolRefAttrGet(at->context, stringRef(callee))};
  return buildOp(at, "func.call", result, operands, count, &attribute, 1);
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

void buildAssignment(const Builder *at, const char *name, MlirValue from, MlirValue buffer) {
  MlirType element = mlirShapedTypeGetElementType(mlirValueGetType(buffer));
  MlirBlock body = mlirBlockCreate(2, (MlirType[]){element, element},
                                   (MlirLocation[]){at->location, at->location});
  MlirValue source = mlirBlockGetArgument(body, 0);
  buildOp(&(Builder){at->context, body, {NULL}, at->location}, "linalg.yield", (MlirType){NULL},
          &source, 1, NULL, 0);
  setAttribute(buildRegionOp(at, name, (MlirValue[]){from, buffer}, 2, body), "operandSegmentSizes",
               mlirDenseI32ArrayGet(at->context, 2, (int32_t[]){1, 1}));
}

void moveContents(MlirOperation from, MlirOperation to) {
  for (MlirOperation op; !mlirOperationIsNull(op = mlirBlockGetFirstOperation(bodyOf(from)));) {
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(bodyOf(to), op);
  }
}

bool isOneOf(MlirOperation op, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (opIs(op, names[i]))
      return true;
  return false;
}
