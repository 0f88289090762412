// Convolutions and matrix products, tile by tile.
#ifndef TENSORMORPH_KERNELS_NESTS_PRODUCT_H
#define TENSORMORPH_KERNELS_NESTS_PRODUCT_H

#include "plugin/kernels/nests/nests.h"

// One whole matrix, on this thread.
void emitMatrix(Emitter *e, const ProductSchedule *s, Index matrix);

#endif
