// Unsigned and quantized tensors cannot be bufferized. They become plain integers.
#ifndef TENSORMORPH_KERNELS_SIGNLESS_H
#define TENSORMORPH_KERNELS_SIGNLESS_H

#include "plugin/ir/op.h"

// Reports an op that would then compute something else.
bool useSignlessTypes(Arena *arena, MlirOperation module);

#endif
