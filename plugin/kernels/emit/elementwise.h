// TOSA's elementwise ops on vectors.
#ifndef TENSORMORPH_KERNELS_EMIT_ELEMENTWISE_H
#define TENSORMORPH_KERNELS_EMIT_ELEMENTWISE_H

#include "plugin/kernels/emit/vector.h"
#include "plugin/kernels/ir/program.h"

MlirValue emitElementwise(Emitter *e, const Operation *op, const MlirValue *operands);

#endif
