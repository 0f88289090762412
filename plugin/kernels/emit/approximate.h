// Vector forms of f32 functions. docs/kernels.md states their accuracy.
#ifndef TENSORMORPH_KERNELS_APPROXIMATE_H
#define TENSORMORPH_KERNELS_APPROXIMATE_H

#include "plugin/kernels/emit/vector.h"

// Under strict settings each calls the C library instead.
MlirValue emitExp(Emitter *e, MlirValue x);
MlirValue emitSigmoid(Emitter *e, MlirValue x);
MlirValue emitTanh(Emitter *e, MlirValue x);
MlirValue emitErf(Emitter *e, MlirValue x);

// exp(x) for x <= 0, as zero where that would be subnormal. Never strict.
MlirValue emitWeight(Emitter *e, MlirValue x);

#endif
