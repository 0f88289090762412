// The ops of TOSA's int16 extension that stock lowering gets wrong, spelled with others.
#ifndef TENSORMORPH_KERNELS_INT16_H
#define TENSORMORPH_KERNELS_INT16_H

#include "plugin/ir/op.h"

void respellInt16(Arena *arena, MlirOperation module);

#endif
