// The register tile at the heart of every convolution and matrix product.
#ifndef TENSORMORPH_KERNELS_TILE_H
#define TENSORMORPH_KERNELS_TILE_H

#include "plugin/kernels/emit/memory.h"

enum { MaxTileRows = 8, MaxTileVectors = 8, MaxAccumulators = MaxTileRows * MaxTileVectors };

// How a product's result is cut into tiles. A panel is the columns of one tile.
typedef struct {
  Pieces rows, panels;
} Tiling;

// Integer tiles take two 16-bit products a step.
Tiling chooseTiling(const Target *target, int64_t rows, int64_t columns, bool integer);

typedef struct {
  int rows, vectors;
  Address left[MaxTileRows];
  Layout steps;     // where each step's left element or pair lies, from the start of its row
  int64_t leftZero; // of i8 elements; i16 ones are already less theirs
  Address right;    // a panel: for each step, the elements or pairs of all vectors
  // While the tile runs, `fetchCount` elements of a later panel are fetched into the cache.
  Address fetch;
  int64_t fetchCount;
} Tile;

// Adds the products to the accumulators, which are in row-major order.
void accumulateTile(Emitter *e, const Tile *tile, MlirValue *accumulators);

#endif
