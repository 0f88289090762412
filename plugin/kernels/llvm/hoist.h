// Moves allocations to where the workspace can take them.
#ifndef TENSORMORPH_KERNELS_LLVM_HOIST_H
#define TENSORMORPH_KERNELS_LLVM_HOIST_H

#include "plugin/ir/op.h"

// The integers that follow from the sizes of the function's arguments.
typedef struct {
  MlirOperation end; // they are computed before this op, and nothing else is
  PointerMap positions;
  LIST_OF(double) guesses; // their values for arguments of a middling size
} EarlySizes;

// Puts those integers first. Then it takes the allocations that only need them, and that do not
// outlive their step, out of loops and branches.
EarlySizes hoistAllocations(Arena *arena, MlirOperation function);

// False if the value is not one of those.
bool guessOf(const EarlySizes *sizes, MlirValue value, double *guess);

#endif
