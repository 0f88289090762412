#include "plugin/kernels/schedule/tiling.h"

#include <assert.h>
#include <math.h>

// Few rows are cheap whatever the panels, so variable ones are planned for at least this many.
enum { FewestPlannedRows = 48 };

Tiling tilingOf(const Target *target, const Microkernel *microkernel, Size rows, Size columns,
                int vectors) {
  assert(vectors >= 1 && vectors <= MaxTileVectors);
  // A single row uses each vector of the panel once, straight from memory.
  int64_t height = larger(1, (target->registers - microkernel->spareRegisters - vectors) / vectors);
  return (Tiling){
      cutEvenly(rows, (int64_t)fmin((double)smaller(height, MaxTileRows), highestOf(rows))),
      cutInto(columns, (int64_t)vectors * target->lanes)};
}

static double stepCycles(const Target *target, double rows, int64_t columns) {
  const Costs *costs = target->costs;
  double vectors = (double)ceilDivide(columns, target->lanes);
  double busy =
      fmax(rows * vectors / costs->multiplyAddsPerCycle, (rows + vectors) / costs->loadsPerCycle);
  return fmax(busy, costs->multiplyAddLatencyCycles) + (costs->panelLoadCycles * vectors);
}

static double tilingCycles(const Target *target, const Tiling *tiling) {
  const Cut *rows = &tiling->rows, *panels = &tiling->panels;
  double height = (double)known(rows->total) / (double)known(rows->count);
  double cycles = (double)known(panels->wideCount) * stepCycles(target, height, panels->width);
  if (panels->narrowWidth > 0)
    cycles += stepCycles(target, height, panels->narrowWidth);
  return cycles * (double)known(rows->count);
}

void addWidthCosts(WidthCosts *costs, const Target *target, const Microkernel *microkernel,
                   Size matrices, Size rows, Size columns) {
  rows = sized(larger(typical(rows), (int64_t)fmin(FewestPlannedRows, highestOf(rows))));
  for (int i = 0; i < MaxTileVectors; i++) {
    Tiling tiling = tilingOf(target, microkernel, rows, sized(typical(columns)), i + 1);
    costs->cycles[i] += (double)typical(matrices) * tilingCycles(target, &tiling);
  }
}

int cheapestWidth(const WidthCosts *costs) {
  int best = 0;
  for (int i = 1; i < MaxTileVectors; i++)
    if (costs->cycles[i] < costs->cycles[best])
      best = i;
  return best + 1;
}
