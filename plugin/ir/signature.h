// Carries what is known of a function's inputs to its result types.
#ifndef TENSORMORPH_IR_SIGNATURE_H
#define TENSORMORPH_IR_SIGNATURE_H

#include "plugin/host/passes.h"
#include "plugin/ir/op.h"

// The keys are the names, as symbolName's data, of the functions that ops within `root` refer to.
PointerMap calledFunctions(Arena *arena, MlirOperation root);

// After inferShapes, for a function that nothing calls: it returns the types that were inferred.
void returnInferredTypes(Arena *arena, MlirOperation function);

// Infers the open shapes in a module's functions. A public one whose inputs are static, and which
// nothing calls, also gets the result types that follow.
bool inferResults(Arena *arena, PassInstance *pass, MlirOperation module);

#endif
