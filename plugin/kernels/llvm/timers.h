// Counts where the time goes, for benchmarks.
#ifndef TENSORMORPH_KERNELS_TIMERS_H
#define TENSORMORPH_KERNELS_TIMERS_H

#include "plugin/ir/op.h"

// Adds each kernel call's cycles, and last the whole function's, to <function>_kernel_cycles.
void timeKernels(Arena *arena, MlirOperation function);

#endif
