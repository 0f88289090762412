// Pads, widens or computes some rows of a product's input, into scratch.
#ifndef TENSORMORPH_KERNELS_NESTS_STAGE_H
#define TENSORMORPH_KERNELS_NESTS_STAGE_H

#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/schedule/product.h"

// Fills the scratch for a range of output pixels. Returns where the whole padded input would start.
Address stageRows(Emitter *e, const ProductSchedule *s, Range pixels);

#endif
