// Stock lowering starts a float maximum or minimum at the largest finite value, which is then the
// result for nothing but infinities. TOSA starts it at infinity.
#ifndef TENSORMORPH_KERNELS_EXTREMA_H
#define TENSORMORPH_KERNELS_EXTREMA_H

#include "plugin/ir/op.h"

// The constants that look like such a start but are the user's own. Call it before stock lowering.
PointerMap findOwnConstants(Arena *arena, MlirOperation module);

// Call it before tosa.pad is lowered, whose value would look like a max pool's padding.
void startExtremaAtInfinity(Arena *arena, MlirOperation module, const PointerMap *own);

#endif
