// Products with narrow weights. One tile of rows widens them in its registers. Many tiles share
// a group of panels that was widened into scratch.
#ifndef TENSORMORPH_KERNELS_NESTS_NARROW_H
#define TENSORMORPH_KERNELS_NESTS_NARROW_H

#include "plugin/kernels/nests/tile.h"

// Writes plain panels, where `weights` would have all of them. Floats get their scales too.
void widenPanels(Emitter *e, const ProductSchedule *s, Range panels, Address weights);

// As accumulateTile, a block at a time, with the scales of the weights and of the input.
void accumulateBlocks(Emitter *e, const ProductSchedule *s, const Tile *tile, Index firstColumn,
                      MlirValue *sums);

// Rounds the input's block of that number to integers, and stores their scale after them.
void quantizeBlock(Emitter *e, const Program *input, Index block, Address to);

#endif
