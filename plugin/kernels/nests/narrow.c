#include "plugin/kernels/nests/narrow.h"

#include "plugin/kernels/emit/lanes.h"
#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/emit/words.h"
#include <math.h>

// The scales of one block, for the v-th vector of some neighbouring panels.
static MlirValue scalesOf(Emitter *e, const NarrowPanels *p, Index firstColumn, int64_t columns,
                          Index block, int v) {
  int64_t lanes = e->settings->target->lanes, rows = p->depth / p->scaleRows;
  int64_t before = v * lanes / p->width * p->width;
  int64_t width = smaller(p->width, roundUp(columns - before, lanes));
  Address panel =
      advance(e, viewAddress(e, &p->scales), times(e, shifted(firstColumn, before), rows));
  Index row = times(e, quotient(e, block, p->scaleRows / ScaleBlock), width);
  return loadScales(e, advance(e, panel, shifted(row, (v * lanes) - before)), (int)lanes);
}

static void widenPanel(Emitter *e, const ProductSchedule *s, const Pieces *panel, Address to) {
  const NarrowPanels *p = &s->narrow;
  int lanes = e->settings->target->lanes, vectors = vectorsIn(e, panel->size);
  int64_t padded = (int64_t)vectors * lanes, blockWords = ScaleBlock * p->bits / WordBits;
  bool scaled = p->scales.buffer && !s->quantizesInput;
  Address from = advance(e, viewAddress(e, &p->words), times(e, panel->start, columnWords(p)));
  Loop block = beginPlainLoop(e, upTo(p->depth / ScaleBlock));
  MlirValue scales[MaxTileVectors];
  for (int v = 0; scaled && v < vectors; v++)
    scales[v] = scalesOf(e, p, panel->start, panel->size, block.index, v);
  Loop word = beginPlainLoop(e, upTo(blockWords));
  Index first = times(e, plus(e, times(e, block.index, blockWords), word.index), padded);
  from = advance(e, from, first);
  to = advance(e, to, times(e, first, WordBits / p->bits));
  for (int v = 0; v < vectors; v++) {
    MlirValue words = load(e, displaced(from, (int64_t)v * lanes), lanes);
    for (int step = 0; step < stepsInWord(p); step++) {
      MlirValue factors = unpackStep(e, p, words, step);
      store(e, displaced(to, ((step * padded) + ((int64_t)v * lanes)) * p->group),
            scaled ? multiply(e, factors, scales[v]) : factors);
    }
  }
  endPlainLoop(e, &word);
  endPlainLoop(e, &block);
}

void widenPanels(Emitter *e, const ProductSchedule *s, Range panels, Address weights) {
  for (Pieces panel = only(s->tiling.panels, panels); nextPiece(e, &panel);)
    widenPanel(e, s, &panel, advance(e, weights, times(e, panel.start, s->columnElements)));
}

static Address scaleAfter(Emitter *e, Address block) {
  return addressOf(pointerTo(e, displaced(block, ScaleBlock)), ElementF32);
}

// Sums one block in integers, and adds that to the floats.
static void addIntegerBlock(Emitter *e, const ProductSchedule *s, const Tile *part,
                            Index firstColumn, MlirValue *sums) {
  int lanes = e->settings->target->lanes;
  MlirValue integers[MaxAccumulators], inputScale = {NULL};
  for (int i = 0; i < part->rows * part->vectors; i++)
    integers[i] = splat(e, ElementI32, lanes, 0);
  accumulateTile(e, part, integers);
  MlirValue scales[MaxTileVectors] = {0};
  for (int v = 0; s->narrow.scales.buffer && v < part->vectors; v++)
    scales[v] = scalesOf(e, &s->narrow, firstColumn, part->columns, part->block, v);
  for (int i = 0; i < part->rows * part->vectors; i++) {
    int v = i % part->vectors;
    if (v == 0) {
      Address block = advance(e, part->left[i / part->vectors], part->blockOffset);
      inputScale = loadSplat(e, scaleAfter(e, block), lanes);
    }
    MlirValue sum = convert(e, "arith.sitofp", resizeLanes(e, integers[i], lanes), ElementF32);
    sum = s->narrow.scales.buffer ? multiply(e, sum, scales[v]) : sum;
    sums[i] = multiplyAdd(e, sum, inputScale, sums[i]);
  }
}

static void addFloatBlock(Emitter *e, const ProductSchedule *s, Tile *part, Index firstColumn,
                          MlirValue *sums) {
  for (int v = 0; s->narrow.scales.buffer && v < part->vectors; v++)
    part->scales[v] = scalesOf(e, &s->narrow, firstColumn, part->columns, part->block, v);
  accumulateTile(e, part, sums);
  for (int i = 0; i < part->rows * part->vectors; i++)
    sums[i] = resizeLanes(e, sums[i], e->settings->target->lanes);
}

void accumulateBlocks(Emitter *e, const ProductSchedule *s, const Tile *tile, Index firstColumn,
                      MlirValue *sums) {
  Tile part = *tile;
  Layout starts;
  splitLayout(&tile->steps, sized(ScaleBlock / s->microkernel->group), &starts, &part.steps);
  part.blocks = known(layoutSize(&starts));
  Loop block = beginLoop(e, upTo(part.blocks), 1, sums, tile->rows * tile->vectors);
  part.block = block.index;
  part.blockOffset = emitOffset(e, &starts, block.index);
  if (s->quantizesInput)
    addIntegerBlock(e, s, &part, firstColumn, sums);
  else
    addFloatBlock(e, s, &part, firstColumn, sums);
  endLoop(e, &block, sums, tile->rows * tile->vectors);
}

static MlirValue largerInteger(Emitter *e, const void *unused, MlirValue a, MlirValue b) {
  (void)unused;
  return extremum(e, true, false, a, b);
}

// Magnitudes compare as their bits do, NaN above all. The floor keeps the inverse finite.
static MlirValue peakOf(Emitter *e, const MlirValue *values, int count) {
  MlirValue peak = reinterpret(e, splatLike(e, values[0], 0x1p-110), ElementI32);
  for (int v = 0; v < count; v++) {
    MlirValue bits = withInteger(e, "arith.andi", reinterpret(e, values[v], ElementI32), INT32_MAX);
    peak = largerInteger(e, NULL, peak, bits);
  }
  return reinterpret(e, foldLanes(e, peak, largerInteger, NULL), ElementF32);
}

void quantizeBlock(Emitter *e, const Program *input, Index block, Address to) {
  int lanes = e->settings->target->lanes, count = ScaleBlock / lanes;
  MlirValue values[ScaleBlock] = {0};
  for (int v = 0; v < count; v++)
    values[v] = evaluateInput(
        e, input, (Position){block, fixed((int64_t)v * lanes), sized(ScaleBlock), lanes});
  MlirValue peak = peakOf(e, values, count);
  double steps = highestValue(to.element);
  store(e, scaleAfter(e, to), multiply(e, peak, splatLike(e, peak, 1 / steps)));
  MlirValue inverse =
      takeLanes(e, binary(e, "arith.divf", splatLike(e, peak, steps), peak), lanes, 0, 0);
  // Adding this leaves the rounded integer in the low bits.
  MlirValue rounder = splatLike(e, inverse, 0x1.8p23);
  for (int v = 0; v < count; v++) {
    MlirValue bits = reinterpret(e, multiplyAdd(e, values[v], inverse, rounder), ElementI32);
    store(e, displaced(to, (int64_t)v * lanes), resizeInteger(e, bits, to.element));
  }
}
