// A product reads its input in place if it can. If the input must be padded, widened or computed
// first, that is done for a few rows at a time, into scratch that stays in the cache.
#ifndef TENSORMORPH_KERNELS_STAGE_H
#define TENSORMORPH_KERNELS_STAGE_H

#include "plugin/kernels/nests/product.h"

// The whole padded input, of which the scratch holds a part.
Shape stagedShape(const Window *window);

// Its rows are NHWC, unless the input keeps its channels apart: then a row does, too.
Layout stagedLayout(const Product *product);

// The most elements that the rows under that many consecutive output pixels take.
int64_t stagedCount(const Window *window, int64_t pixels);

// Fills the scratch for a range of output pixels. Returns where the whole padded input would start.
Address stageRows(Emitter *e, const Product *product, Address room, Range pixels);

#endif
