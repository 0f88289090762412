#include "plugin/kernels/schedule/attention.h"

// A block of rows reads all keys and values from beyond the second-level cache.
enum { BlockRows = 192, MostBlockKeys = 512, RegistersPerVector = 8 };

AttentionSchedule scheduleAttention(const Settings *settings, const Attention *a, int threads) {
  const Target *target = settings->target;
  const Microkernel *exact = findMicrokernel(settings, ElementF32, ElementF32, WeightsAsTheyAre);
  const Microkernel *rounding =
      findMicrokernel(settings, ElementF32, ElementBF16, WeightsAsTheyAre);
  const Microkernel *microkernel = a->rounding == RoundsToBfloat && rounding ? rounding : exact;
  int vectors = target->registers / RegistersPerVector;
  Tiling tiling = tilingOf(target, microkernel, a->rows, a->keyCount, vectors);
  int64_t width = tiling.panels.width, tileRows = tiling.rows.width;
  int64_t panelBytes = width * (a->depth + a->width) * elementBytes(microkernel->factor);
  int64_t panels = smaller(target->costs->panelGroupBytes / panelBytes, MostBlockKeys / width);
  Size blockTiles = sizeMin(tiling.rows.count, BlockRows / tileRows);
  if (typical(a->matrices) < threads)
    blockTiles = sizeMin(blockTiles, ceilDivide(typical(tiling.rows.count), threads));
  if (isKnown(a->keyCount))
    panels = known(evenLength(tiling.panels.count, sized(larger(panels, 1))));
  AttentionTiles many = {
      microkernel, tileRows, (int64_t)highestOf(blockTiles), width, larger(panels, 1) * width,
      true};
  return (AttentionSchedule){many, {exact, 1, 1, target->lanes, MostBlockKeys, false}};
}
