// How a product's result is cut into tiles that fit the registers.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_TILING_H
#define TENSORMORPH_KERNELS_SCHEDULE_TILING_H

#include "plugin/kernels/schedule/cut.h"
#include "plugin/kernels/target/microkernel.h"

// A panel is the columns of one tile.
typedef struct {
  Cut rows, panels;
} Tiling;

// The tallest tiles whose panels are that many vectors wide.
Tiling tilingOf(const Target *target, const Microkernel *microkernel, Size rows, Size columns,
                int vectors);

// What one step of all tiles takes, for panels of each width, over one or more products.
typedef struct {
  double cycles[MaxTileVectors];
} WidthCosts;

void addWidthCosts(WidthCosts *costs, const Target *target, const Microkernel *microkernel,
                   Size matrices, Size rows, Size columns);

// In vectors.
int cheapestWidth(const WidthCosts *costs);

#endif
