// The module's variables lie in one block of memory, which starts as zeros.
#ifndef TENSORMORPH_KERNELS_LLVM_STATE_H
#define TENSORMORPH_KERNELS_LLVM_STATE_H

#include "plugin/ir/op.h"

// On tensors. The block is a global, unless it is `linked`. Gives its size.
int64_t layOutState(Arena *arena, MlirOperation module, bool linked);

// On buffers. Each call asks the linked runtime for the block.
void askForState(Arena *arena, MlirOperation module);

// In the LLVM dialect. Tells the runtime the size.
void defineStateBytes(MlirOperation module, int64_t bytes);

#endif
