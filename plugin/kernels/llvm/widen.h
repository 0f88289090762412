// There are no kernels for f16 or bf16, but a product that is summed in f32 can use those for f32.
#ifndef TENSORMORPH_KERNELS_WIDEN_H
#define TENSORMORPH_KERNELS_WIDEN_H

#include "plugin/ir/op.h"

// Casts the operands of such convolutions and matmuls to f32, and their results back. Likewise for
// the ops of variable size that stock MLIR cannot lower.
void widenProducts(Arena *arena, MlirOperation module);

#endif
