#include "plugin/ir/traits.h"

#include "plugin/ir/op.h"

OpKind opKind(MlirOperation op) {
  if (mlirOperationIsNull(op))
    return OpUnknown;
  OpKind kind = opKindNamed(opName(op));
  return (opKindTraits(kind) & TraitNoBroadcast) && !isUpstreamElementwise(op) ? OpUnknown : kind;
}

bool opHasTrait(MlirOperation op, int traits) { return (opKindTraits(opKind(op)) & traits) != 0; }

int dataOperandCount(MlirOperation op) {
  int count = opKindDataOperands(opKind(op));
  return count == AllOperands ? (int)mlirOperationGetNumOperands(op) : count;
}
