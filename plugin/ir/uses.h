// Operands, results and their uses.
#ifndef TENSORMORPH_IR_USES_H
#define TENSORMORPH_IR_USES_H

#include "plugin/ir/op.h"

#define FOR_EACH_USE(use, value)                                                                   \
  for (MlirOpOperand(use) = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);                \
       (use) = mlirOpOperandGetNextUse(use))

static inline MlirValue opOperand(MlirOperation op, int index) {
  return mlirOperationGetOperand(op, index);
}

static inline int opOperandCount(MlirOperation op) { return (int)mlirOperationGetNumOperands(op); }

static inline MlirValue opResult(MlirOperation op) { return mlirOperationGetResult(op, 0); }

static inline MlirType opResultType(MlirOperation op) { return mlirValueGetType(opResult(op)); }

static inline MlirOperation opProducer(MlirOperation op, int operand) {
  return definingOp(opOperand(op, operand));
}

static inline bool haveSameType(MlirValue a, MlirValue b) {
  return mlirTypeEqual(mlirValueGetType(a), mlirValueGetType(b));
}

static inline bool inSameBlock(MlirOperation a, MlirOperation b) {
  return mlirBlockEqual(mlirOperationGetBlock(a), mlirOperationGetBlock(b));
}

static inline bool isUnused(MlirValue value) {
  return mlirOpOperandIsNull(mlirValueGetFirstUse(value));
}

static inline void destroyIfUnused(MlirOperation op) {
  if (isUnused(opResult(op)))
    mlirOperationDestroy(op);
}

// The op that holds the value's only use; null if there is none or more than one.
static inline MlirOperation onlyUser(MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  bool one = !mlirOpOperandIsNull(use) && mlirOpOperandIsNull(mlirOpOperandGetNextUse(use));
  return one ? mlirOpOperandGetOwner(use) : (MlirOperation){NULL};
}

static inline bool hasOneUse(MlirValue value) { return !mlirOperationIsNull(onlyUser(value)); }

#endif
