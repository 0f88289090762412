// Small operations on functions and modules that the steps towards LLVM share.
#ifndef TENSORMORPH_KERNELS_FUNCTION_H
#define TENSORMORPH_KERNELS_FUNCTION_H

#include "plugin/ir/function.h"

bool isOneOf(MlirOperation op, const char *const *names, int count);
void setParsedAttribute(MlirOperation op, const char *name, const char *text);

// A tosa.const of one integer that broadcasts against a ranked tensor type.
MlirValue integerLike(const Builder *at, MlirType type, int64_t value);
MlirValue withIntegerOperand(const Builder *at, const char *name, MlirValue tensor, int64_t value);

// A func.call. The result may be null.
MlirOperation buildCall(const Builder *at, const char *callee, MlirType result,
                        const MlirValue *operands, int count);

// An op with one region, which owns `body` unless that is null.
MlirOperation buildRegionOp(const Builder *at, const char *name, const MlirValue *operands,
                            int operandCount, MlirBlock body);

// A linalg.copy or linalg.fill.
void buildAssignment(const Builder *at, const char *name, MlirValue from, MlirValue buffer);

// Moves the ops in one module's body to the end of another's.
void moveContents(MlirOperation from, MlirOperation to);

#endif
