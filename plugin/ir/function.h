// Functions, symbols and the attributes of ops.
#ifndef TENSORMORPH_IR_FUNCTION_H
#define TENSORMORPH_IR_FUNCTION_H

#include "plugin/ir/op.h"

// Null for a declaration.
MlirBlock bodyOf(MlirOperation op);
MlirOperation parentOf(MlirOperation op);
MlirStringRef symbolName(MlirOperation op);
bool isPublic(MlirOperation function);
bool isDynamic(MlirType type);
bool hasAttribute(MlirOperation op, const char *name);
void setAttribute(MlirOperation op, const char *name, MlirAttribute value);

// Each func.func with a body, within `root` or `root` itself.
OpList definedFunctions(Arena *arena, MlirOperation root);

// Gives a function the types of its entry block's arguments, and these results.
void retypeFunction(Arena *arena, MlirOperation function, const MlirType *results, int count);

#endif
