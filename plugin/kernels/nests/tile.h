// The register tile at the heart of every convolution and matrix product.
#ifndef TENSORMORPH_KERNELS_TILE_H
#define TENSORMORPH_KERNELS_TILE_H

#include "plugin/kernels/emit/memory.h"
#include "plugin/kernels/target/microkernel.h"

// Elements that are fetched into the cache, a few at each step, while a tile runs.
typedef struct {
  Address start;
  Size count;
  int64_t planned; // a count that is known, and at least the usual one
} Fetch;

// One of `shares` even parts of `count` elements.
Fetch fetchShare(Emitter *e, Address start, int64_t count, Index share, Size shares);

typedef struct {
  int rows, vectors;
  int64_t columns;
  const Microkernel *microkernel;
  Address left[MaxTileRows];
  Layout steps;            // where each step's left elements lie, from the start of their row
  int64_t leftZero;        // taken from left integers, unless that was done when they were staged
  Address right;           // a panel: for each step, the elements of all vectors
  int panelVectors;        // if set, the tile takes several panels that have this many vectors
  Size panelElements;      // from one of those to the next
  const Index *stepsTaken; // if set, only so many of one run of steps
  Fetch laterPanel, laterRows;

  // If `blocks` is set, the steps are only those of one block of the depth.
  int64_t blocks;
  Index block, blockOffset;
  const NarrowPanels *narrow;       // if set, `right` has its words
  MlirValue scales[MaxTileVectors]; // if set, for the floats that come from those
} Tile;

// Adds the products to the accumulators, which are in row-major order. Those of a row's last
// vector may come back with fewer lanes.
void accumulateTile(Emitter *e, const Tile *tile, MlirValue *accumulators);

#endif
