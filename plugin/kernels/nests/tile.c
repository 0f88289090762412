#include "plugin/kernels/nests/tile.h"

#include "plugin/kernels/nests/dot.h"
#include <assert.h>

// Enough to hide the loop's own instructions, and few enough for the instruction cache.
enum { StepsAnIteration = 4, ShortRun = 15, MostStepsUnrolled = 27 };

// The lanes of a panel's v-th vector: the last may be half empty.
static int lanesIn(const Emitter *e, const Tile *tile, int v) {
  const Target *target = e->settings->target;
  int64_t columns = tile->columns - ((int64_t)v * target->lanes);
  return columns <= target->narrowLanes ? target->narrowLanes : target->lanes;
}

// One step's left elements, repeated for each lane.
static MlirValue loadFactor(Emitter *e, const Tile *tile, Address address) {
  int lanes = e->settings->target->lanes;
  if (isFloat(address.element))
    return loadSplat(e, address, lanes);
  MlirValue group =
      reinterpret(e, load(e, address, tile->microkernel->group),
                  address.element == tile->microkernel->factor ? ElementI32 : ElementI16);
  MlirValue groups = reinterpret(e, takeLanes(e, group, lanes, 0, 0), address.element);
  return withInteger(e, "arith.subi", resizeInteger(e, groups, tile->microkernel->factor),
                     tile->leftZero);
}

static int64_t vectorElements(const Emitter *e, const Tile *tile) {
  return (int64_t)e->settings->target->lanes * tile->microkernel->group;
}

static void emitStep(Emitter *e, const Tile *tile, const Address *left, int64_t leftOffset,
                     Address right, MlirValue *accumulators) {
  int64_t elements = vectorElements(e, tile);
  MlirValue panel[MaxTileVectors];
  for (int v = 0; v < tile->vectors; v++) {
    panel[v] =
        load(e, displaced(right, v * elements), lanesIn(e, tile, v) * tile->microkernel->group);
    if (right.element != tile->microkernel->factor)
      panel[v] = resizeInteger(e, panel[v], tile->microkernel->factor);
  }
  for (int r = 0; r < tile->rows; r++) {
    MlirValue factor = loadFactor(e, tile, displaced(left[r], leftOffset));
    for (int v = 0; v < tile->vectors; v++) {
      MlirValue *sum = &accumulators[(r * tile->vectors) + v];
      *sum =
          emitDot(e, tile->microkernel, *sum, resizeLanes(e, factor, lanesOf(panel[v])), panel[v]);
    }
  }
}

Fetch fetchShare(Emitter *e, Address start, int64_t count, Index share, int64_t shares) {
  int64_t each = ceilDivide(count, shares);
  return (Fetch){advance(e, start, times(e, share, each)), each};
}

static void fetchAhead(Emitter *e, const Tile *tile, const Fetch *fetch, Index firstStep,
                       int64_t steps) {
  if (fetch->count == 0)
    return;
  int64_t rate = ceilDivide(fetch->count, layoutSize(&tile->steps));
  Address from = advance(e, fetch->start, times(e, firstStep, rate));
  for (int64_t i = 0; i < rate * steps; i += CacheLineBytes / elementBytes(from.element))
    prefetch(e, displaced(from, i), false);
}

// Unrolls some steps, from the one with that number and that left offset.
static void emitSteps(Emitter *e, const Tile *tile, Index number, Index offset, Layout steps,
                      MlirValue *accumulators) {
  int64_t stepElements = tile->vectors * vectorElements(e, tile), count = layoutSize(&steps);
  Address left[MaxTileRows], right = advance(e, tile->right, times(e, number, stepElements));
  for (int r = 0; r < tile->rows; r++)
    left[r] = r > 0 && tile->left[r].base.ptr == tile->left[0].base.ptr
                  ? displaced(left[0], tile->left[r].offset - tile->left[0].offset)
                  : advance(e, tile->left[r], offset);
  fetchAhead(e, tile, &tile->laterPanel, number, count);
  fetchAhead(e, tile, &tile->laterRows, number, count);
  e->pinLoads = true;
  for (int64_t i = 0; i < count; i++)
    emitStep(e, tile, left, layoutOffset(&steps, i), displaced(right, i * stepElements),
             accumulators);
  e->pinLoads = false;
}

static bool mayUnroll(const Tile *tile) {
  return tile->rows * tile->vectors <= tile->microkernel->mostUnrolledSums;
}

static void emitRun(Emitter *e, const Tile *tile, Index number, Index offset, Digit run,
                    MlirValue *accumulators) {
  int count = tile->rows * tile->vectors;
  int64_t unrolling = mayUnroll(tile) ? StepsAnIteration : 1,
          looped = run.size - (run.size % unrolling);
  Loop loop = beginLoop(e, upTo(looped), unrolling, accumulators, count);
  Index first = plus(e, number, loop.index);
  emitSteps(e, tile, first, plus(e, offset, times(e, loop.index, run.stride)),
            stridedLayout(unrolling, run.stride), accumulators);
  endLoop(e, &loop, accumulators, count);
  if (looped < run.size)
    emitSteps(e, tile, shifted(number, looped), shifted(offset, looped * run.stride),
              stridedLayout(run.size - looped, run.stride), accumulators);
}

// Short inner digits, such as an image's three channels, are unrolled whole.
void accumulateTile(Emitter *e, const Tile *tile, MlirValue *accumulators) {
  assert(tile->rows <= MaxTileRows && tile->vectors <= MaxTileVectors);
  const Layout *steps = &tile->steps;
  int64_t within = innermostDigit(steps).size;
  bool unrolled = within <= ShortRun && mayUnroll(tile);
  for (int i = steps->count - 2;
       unrolled && i >= 0 && within * steps->digits[i].size <= MostStepsUnrolled; i--)
    within *= steps->digits[i].size;
  Layout outer, inner;
  splitLayout(steps, within, &outer, &inner);

  int count = tile->rows * tile->vectors;
  for (int i = 0; i < count; i++)
    accumulators[i] = resizeLanes(e, accumulators[i], lanesIn(e, tile, i % tile->vectors));
  Loop *loops = ARENA_NEW(e->arena, Loop, outer.count);
  Index number = fixed(0), offset = fixed(0);
  for (int i = 0; i < outer.count; i++) {
    loops[i] = beginLoop(e, upTo(outer.digits[i].size), 1, accumulators, count);
    number = plus(e, times(e, number, outer.digits[i].size), loops[i].index);
    offset = plus(e, offset, times(e, loops[i].index, outer.digits[i].stride));
  }
  if (unrolled)
    emitSteps(e, tile, times(e, number, within), offset, inner, accumulators);
  else
    emitRun(e, tile, times(e, number, within), offset, innermostDigit(steps), accumulators);
  for (int i = outer.count - 1; i >= 0; i--)
    endLoop(e, &loops[i], accumulators, count);
}
