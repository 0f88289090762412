// A public function with static shapes becomes void f(inputs..., outputs...) on bare pointers.
// With `variableSizes`, one with dynamic inputs takes its outputs too, and all as descriptors.
#ifndef TENSORMORPH_KERNELS_CONVENTION_H
#define TENSORMORPH_KERNELS_CONVENTION_H

#include "plugin/ir/op.h"

// On tensors. Marks those functions, protects their inputs, and points their callers within the
// module at private copies.
void chooseEntryPoints(Arena *arena, MlirOperation module, bool variableSizes);
bool takesVariableOutputs(MlirOperation function);

// On buffers. Results become arguments, written in place where possible.
void passResultsAsArguments(Arena *arena, MlirOperation function);

#endif
