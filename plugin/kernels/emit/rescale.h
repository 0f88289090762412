// TOSA's fixed-point scaling, bit for bit.
#ifndef TENSORMORPH_KERNELS_RESCALE_H
#define TENSORMORPH_KERNELS_RESCALE_H

#include "plugin/kernels/emit/vector.h"
#include "plugin/kernels/ir/program.h"

// The operands are the value, the multiplier and the shift.
MlirValue emitRescale(Emitter *e, const Operation *op, const MlirValue *operands);

// The specification's apply_scale_32, on vectors of i32.
MlirValue scaleVector(Emitter *e, MlirValue value, MlirValue multiplier, MlirValue shift,
                      bool doubleRound);

// Narrows an integer to the nearest value of a type.
MlirValue saturate(Emitter *e, MlirValue value, Element to, bool isUnsigned);

#endif
