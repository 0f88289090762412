// Prepares the ops that have no kernel, so that stock lowering takes them and gets them right.
#ifndef TENSORMORPH_KERNELS_FALLBACK_H
#define TENSORMORPH_KERNELS_FALLBACK_H

#include "plugin/ir/op.h"

// Reports unranked tensors, on which stock lowering may crash, constants without their data, and
// fused activations that cannot be read, which stock lowering would drop.
bool checkLowerable(Arena *arena, MlirOperation module);

// Stock lowering tries each op's folder first, and several folders give wrong values. A barrier
// hides from an op where its operands come from.
void raiseBarriers(Arena *arena, MlirOperation module);
void removeBarriers(Arena *arena, MlirOperation module);

// Stock lowering misreads small operands, such as multipliers, that are held in resources.
void inlineSmallResources(Arena *arena, MlirOperation module);

// A strided memref.copy would call into MLIR's runtime library.
void expandStridedCopies(Arena *arena, MlirOperation module);

#endif
