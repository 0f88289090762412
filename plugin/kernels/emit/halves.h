// f16 and bf16. Registers hold their bits as i16, since LLVM would convert one lane at a time.
#ifndef TENSORMORPH_KERNELS_EMIT_HALVES_H
#define TENSORMORPH_KERNELS_EMIT_HALVES_H

#include "plugin/kernels/emit/vector.h"

MlirValue widenHalves(Emitter *e, MlirValue bits, Element from);
// To nearest, ties to even. Subnormals are kept, and a NaN stays one.
MlirValue roundToHalves(Emitter *e, MlirValue x, Element to);

#endif
