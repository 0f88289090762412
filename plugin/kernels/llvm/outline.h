// Kernels as functions. Equal kernels share one, and LLVM compiles each apart from the others.
#ifndef TENSORMORPH_KERNELS_OUTLINE_H
#define TENSORMORPH_KERNELS_OUTLINE_H

#include "plugin/ir/op.h"

#define KERNEL_PREFIX "tensormorph.kernel."

// Leaves calls, which keep the kernels' attribute, and declarations. The definitions go to
// `shelf`, out of the way of the passes that work on tensors and buffers.
void outlineKernels(Arena *arena, MlirOperation module, MlirOperation shelf);

// Replaces the declarations with the definitions.
void restoreKernels(MlirOperation module, MlirOperation shelf);

#endif
