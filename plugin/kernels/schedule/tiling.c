#include "plugin/kernels/schedule/tiling.h"

#include <assert.h>
#include <math.h>

Tiling tilingOf(const Target *target, const Microkernel *microkernel, int64_t rows, int64_t columns,
                int vectors) {
  assert(vectors >= 1 && vectors <= MaxTileVectors);
  // A single row uses each vector of the panel once, straight from memory.
  int64_t height = larger(1, (target->registers - microkernel->spareRegisters - vectors) / vectors);
  return (Tiling){cutEvenly(rows, smaller(height, MaxTileRows)),
                  cutInto(columns, (int64_t)vectors * target->lanes)};
}

static double stepCycles(const Target *target, double rows, int64_t columns) {
  const Costs *costs = target->costs;
  double vectors = (double)ceilDivide(columns, target->lanes);
  double busy =
      fmax(rows * vectors / costs->multiplyAddsPerCycle, (rows + vectors) / costs->loadsPerCycle);
  return fmax(busy, costs->multiplyAddLatencyCycles) + (costs->panelLoadCycles * vectors);
}

double tilingCycles(const Target *target, const Tiling *tiling) {
  const Cut *rows = &tiling->rows, *panels = &tiling->panels;
  double height = (double)cutTotal(rows) / (double)rows->count;
  double cycles = (double)panels->wideCount * stepCycles(target, height, panels->width);
  if (panels->narrowWidth > 0)
    cycles += stepCycles(target, height, panels->narrowWidth);
  return cycles * (double)rows->count;
}

Tiling fastestTiling(const Target *target, const Microkernel *microkernel, int64_t rows,
                     int64_t columns) {
  Tiling best = tilingOf(target, microkernel, rows, columns, 1);
  for (int vectors = 2; vectors <= MaxTileVectors; vectors++) {
    Tiling tiling = tilingOf(target, microkernel, rows, columns, vectors);
    if (tilingCycles(target, &tiling) < tilingCycles(target, &best))
      best = tiling;
  }
  return best;
}
