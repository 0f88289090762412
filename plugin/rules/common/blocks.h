// Rounds weights to small integers, with a scale for each block of ScaleBlock.
#ifndef TENSORMORPH_RULES_COMMON_BLOCKS_H
#define TENSORMORPH_RULES_COMMON_BLOCKS_H

#include <stdint.h>

// The weights and their numbers are [blocks][ScaleBlock][inner], and the scales [blocks][inner].
// Each scale is a bf16 number: of several, the one that leaves the least squared error.
void roundToBlocks(const float *weights, int64_t blocks, int64_t inner, int bits, int8_t *numbers,
                   float *scales);

#endif
