// Rounding to bf16 that is the same on every processor. For the LLVM dialect.
#ifndef TENSORMORPH_KERNELS_BFLOAT_H
#define TENSORMORPH_KERNELS_BFLOAT_H

#include "plugin/ir/op.h"
#include "plugin/kernels/target/target.h"

bool computesBfloat(Arena *arena, MlirOperation root);

// LLVM rounds by a call that not every C runtime defines.
void defineBfloatRounding(MlirOperation module);

// The features that keep LLVM from rounding with x86's vcvtneps2bf16 instead, which turns
// subnormals into zeros. A list as in Target, or NULL.
const char *exactBfloatFeatures(const Target *target);

#endif
