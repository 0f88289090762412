// Replaces TOSA ops with kernels on buffers, and leaves the ops that it does not know.
#ifndef TENSORMORPH_KERNELS_LOWER_H
#define TENSORMORPH_KERNELS_LOWER_H

#include "plugin/kernels/heap.h"
#include "plugin/kernels/target.h"

// Changes nothing outside the function, so several can be lowered at once.
void lowerFunction(Heap *heap, const Settings *settings, MlirOperation function);

#endif
