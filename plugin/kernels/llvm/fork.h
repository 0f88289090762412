// Hands kernels to threads whose number is chosen when the code runs. The linker supplies
//   void tensormorph.fork(Part *run, void *arguments, int64_t scratchBytes, int64_t mostParts);
// which calls, for each part from 0 to some number of parts,
//   void run(void *arguments, int64_t part, int64_t parts, char *scratch);
// The calling thread passes no scratch, and any other its own, aligned to a cache line.
#ifndef TENSORMORPH_KERNELS_LLVM_FORK_H
#define TENSORMORPH_KERNELS_LLVM_FORK_H

#include "plugin/ir/op.h"

// For a module in the LLVM dialect.
void forkSharedKernels(Arena *arena, MlirOperation module);

#endif
