#include "plugin/kernels/llvm/extrema.h"

#include "plugin/ir/elements.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

PointerMap findOwnConstants(Arena *arena, MlirOperation module) {
  OpList constants = collectOps(arena, module, "arith.constant");
  PointerMap own = {0};
  for (int i = 0; i < constants.count; i++)
    pointerMapSet(arena, &own, constants.items[i].ptr, i);
  return own;
}

void startExtremaAtInfinity(Arena *arena, MlirOperation module, const PointerMap *own) {
  OpList constants = collectOps(arena, module, "arith.constant");
  for (int i = 0; i < constants.count; i++) {
    MlirOperation op = constants.items[i], user = onlyUser(opResult(op));
    MlirType type = opResultType(op);
    if (pointerMapGet(own, op.ptr) >= 0 || !isFloat(elementOf(type)) ||
        !(opIs(user, "linalg.fill") || opIs(user, "tensor.yield")))
      continue;
    double start = mlirFloatAttrGetValueDouble(opAttribute(op, "value"));
    if (fabs(start) == highestValue(elementOf(type)))
      setAttribute(
          op, "value",
          mlirFloatAttrDoubleGet(mlirTypeGetContext(type), type, copysign(INFINITY, start)));
  }
}
