// Follows a constant's recipe.
#ifndef TENSORMORPH_KERNELS_PACK_BYTES_H
#define TENSORMORPH_KERNELS_PACK_BYTES_H

#include "plugin/kernels/ir/constants.h"

// `bytes` starts as zeros.
void writeConstant(const Buffer *buffer, void *bytes);

#endif
