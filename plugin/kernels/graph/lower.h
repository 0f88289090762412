// Replaces TOSA ops with kernels on buffers, and leaves the ops that it does not know.
#ifndef TENSORMORPH_KERNELS_LOWER_H
#define TENSORMORPH_KERNELS_LOWER_H

#include "plugin/ir/op.h"
#include "plugin/kernels/target.h"

// Changes nothing outside the function, so several can be lowered at once.
void lowerFunction(Arena *arena, const Settings *settings, MlirOperation function);

#endif
