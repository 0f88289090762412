#include "plugin/rules/common/twins.h"

bool areSameOperation(MlirOperation a, MlirOperation b) {
  if (opKind(a) != opKind(b) ||
      mlirOperationGetNumAttributes(a) != mlirOperationGetNumAttributes(b))
    return false;
  for (intptr_t i = mlirOperationGetNumAttributes(a) - 1; i >= 0; i--) {
    MlirNamedAttribute left = mlirOperationGetAttribute(a, i),
                       right = mlirOperationGetAttribute(b, i);
    if (!mlirIdentifierEqual(left.name, right.name) ||
        !mlirAttributeEqual(left.attribute, right.attribute))
      return false;
  }
  return true;
}
