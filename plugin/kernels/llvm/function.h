// Small operations on functions and modules that the steps towards LLVM share.
#ifndef TENSORMORPH_KERNELS_FUNCTION_H
#define TENSORMORPH_KERNELS_FUNCTION_H

#include "plugin/ir/op.h"
#include "plugin/support/text.h"

// Null for a declaration.
MlirBlock bodyOf(MlirOperation op);
MlirOperation parentOf(MlirOperation op);
MlirStringRef symbolName(MlirOperation op);
bool isPublic(MlirOperation function);
bool isOneOf(MlirOperation op, const char *const *names, int count);
bool isDynamic(MlirType type);
bool hasAttribute(MlirOperation op, const char *name);
void setAttribute(MlirOperation op, const char *name, MlirAttribute value);
void setParsedAttribute(MlirOperation op, const char *name, const char *text);

// Gives a function the types of its entry block's arguments, and these results.
void retypeFunction(Arena *arena, MlirOperation function, const MlirType *results, int count);

// A tosa.const of one integer that broadcasts against a ranked tensor type.
MlirValue integerLike(const Builder *at, MlirType type, int64_t value);
MlirValue withIntegerOperand(const Builder *at, const char *name, MlirValue tensor, int64_t value);

// Appends bytes as they stand inside a string of MLIR text.
void appendEscaped(Text *text, const char *data, size_t length);

// An op with one region, which owns `body` unless that is null.
MlirOperation buildRegionOp(const Builder *at, const char *name, const MlirValue *operands,
                            int operandCount, MlirBlock body);

// Moves the ops in one module's body to the end of another's.
void moveContents(MlirOperation from, MlirOperation to);

// Parses ops, appends them to the module and frees the text.
bool appendParsed(MlirOperation module, Text *text);

#endif
