// Keeps the model's functions from standing in for those that compiled code and its host call.
#ifndef TENSORMORPH_KERNELS_NAMES_H
#define TENSORMORPH_KERNELS_NAMES_H

#include "plugin/ir/op.h"

// Renames a private function that has such a name, and reports a public one.
bool avoidLibraryNames(Arena *arena, MlirOperation module);

#endif
