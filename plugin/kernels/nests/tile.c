#include "plugin/kernels/nests/tile.h"

#include "plugin/kernels/emit/lanes.h"
#include "plugin/kernels/emit/words.h"
#include "plugin/kernels/nests/dot.h"
#include <assert.h>

// Enough to hide the loop's own instructions, and few enough for the instruction cache.
enum { StepsAnIteration = 4, ShortRun = 15, MostStepsUnrolled = 27 };

// With fewer tiles than this, the processor's own prefetcher has to fill the gaps.
enum { FewestPlannedShares = 2 };

// The lanes of a panel's v-th vector: the last may be half empty.
static int lanesIn(const Emitter *e, const Tile *tile, int v) {
  const Target *target = e->settings->target;
  int64_t columns = tile->columns - ((int64_t)v * target->lanes);
  return columns <= target->narrowLanes ? target->narrowLanes : target->lanes;
}

// One step's left elements, repeated for each lane.
static MlirValue loadFactor(Emitter *e, const Tile *tile, Address address) {
  int lanes = e->settings->target->lanes;
  const Microkernel *microkernel = tile->microkernel;
  if (address.element == ElementF32)
    return loadSplat(e, address, lanes);
  MlirValue group = load(e, address, microkernel->group);
  if (!microkernel->pairsRows) {
    group = reinterpret(e, group, address.element == microkernel->factor ? ElementI32 : ElementI16);
    group = reinterpret(e, takeLanes(e, group, lanes, 0, 0), address.element);
  }
  return withInteger(e, "arith.subi", resizeInteger(e, group, microkernel->factor), tile->leftZero);
}

static int stepsPerLoad(const Tile *tile) { return tile->narrow ? stepsInWord(tile->narrow) : 1; }

static int64_t vectorElements(const Emitter *e, const Tile *tile) {
  return (int64_t)e->settings->target->lanes * (tile->narrow ? 1 : tile->microkernel->group);
}

// Where a step has each of its vectors.
static void findVectors(Emitter *e, const Tile *tile, Index step, Address *vectors,
                        int64_t *stepElements) {
  int each = tile->panelVectors ? tile->panelVectors : tile->vectors;
  for (int v = 0; v < tile->vectors; v++) {
    stepElements[v] = smaller(each, tile->vectors - (v / each * each)) * vectorElements(e, tile);
    if (v % each > 0)
      vectors[v] = displaced(vectors[v - 1], vectorElements(e, tile));
    else if (v > 0 && stepElements[v] == stepElements[0])
      vectors[v] = displaced(vectors[v - each], tile->panelElements);
    else
      vectors[v] = advance(e, displaced(tile->right, sizeMul(tile->panelElements, v / each)),
                           times(e, step, stepElements[v]));
  }
}

static MlirValue loadWeights(Emitter *e, const Tile *tile, Address address, int v, int field) {
  int lanes = lanesIn(e, tile, v);
  if (!tile->narrow) {
    MlirValue weights = load(e, address, lanes * tile->microkernel->group);
    return isFloat(address.element) ? weights
                                    : resizeInteger(e, weights, tile->microkernel->factor);
  }
  if (field == 0 && v % (int)larger(1, CacheLineBytes / (4 * e->settings->target->lanes)) == 0)
    prefetch(e, displaced(address, e->settings->target->costs->streamedAheadBytes / 4), false);
  MlirValue weights = unpackStep(e, tile->narrow, load(e, address, lanes), field);
  return mlirValueIsNull(tile->scales[v])
             ? weights
             : multiply(e, weights, resizeLanes(e, tile->scales[v], lanes));
}

// Between two rows of four columns, and two squares of sums. It is its own inverse.
static void pairUp(Emitter *e, const Tile *tile, MlirValue *accumulators) {
  for (int r = 0; tile->microkernel->pairsRows && r + 1 < tile->rows; r += 2) {
    for (MlirValue *a = &accumulators[(ptrdiff_t)r * tile->vectors], *end = a + tile->vectors;
         a < end; a++) {
      MlirValue *b = a + tile->vectors, first = shuffle(e, *a, *b, (int64_t[]){0, 1, 4, 5}, 4);
      *b = shuffle(e, *a, *b, (int64_t[]){2, 3, 6, 7}, 4);
      *a = first;
    }
  }
}

// An odd last row pairs with zeros, above it and then below, and so keeps its own layout.
static void multiplyPairs(Emitter *e, const Tile *tile, const Address *left, Size leftOffset,
                          const MlirValue *panel, MlirValue *accumulators) {
  for (int r = 0; r < tile->rows; r += 2) {
    bool lone = r + 1 == tile->rows;
    MlirValue upper = loadFactor(e, tile, displaced(left[r], leftOffset));
    MlirValue lower =
        lone ? splatLike(e, upper, 0) : loadFactor(e, tile, displaced(left[r + 1], leftOffset));
    for (int half = 0; half < 2; half++) {
      MlirValue pair = lone && half ? joinVectors(e, lower, upper) : joinVectors(e, upper, lower);
      for (int v = 0; v < tile->vectors; v++) {
        MlirValue *sum = &accumulators[((lone ? r : r + half) * tile->vectors) + v];
        *sum = emitDot(e, tile->microkernel, *sum, pair,
                       takeLanes(e, panel[v], lanesOf(pair), half * lanesOf(pair), 1));
      }
    }
  }
}

static void multiplyRows(Emitter *e, const Tile *tile, const Address *left, Size leftOffset,
                         const MlirValue *panel, MlirValue *accumulators) {
  for (int r = 0; r < tile->rows; r++) {
    MlirValue factor = loadFactor(e, tile, displaced(left[r], leftOffset));
    for (int v = 0; v < tile->vectors; v++) {
      MlirValue *sum = &accumulators[(r * tile->vectors) + v];
      *sum =
          emitDot(e, tile->microkernel, *sum, resizeLanes(e, factor, lanesOf(panel[v])), panel[v]);
    }
  }
}

Fetch fetchShare(Emitter *e, Address start, int64_t count, Index share, Size shares) {
  Size each = sizeCeil(count, shares);
  return (Fetch){advance(e, start, times(e, share, each)), each,
                 isKnown(each) ? known(each) : ceilDivide(count, FewestPlannedShares)};
}

static void fetchAhead(Emitter *e, const Tile *tile, const Fetch *fetch, Index firstStep,
                       int64_t steps) {
  if (fetch->planned == 0)
    return;
  int64_t all = known(layoutSize(&tile->steps)) * larger(tile->blocks, 1);
  int64_t line = CacheLineBytes / elementBytes(fetch->start.element);
  int64_t lines = ceilDivide(ceilDivide(fetch->planned, all) * steps, line);
  // Fetches that skip lines would mislead the processor's own prefetcher.
  Size rate = sizeMin(sizeCeil(fetch->count, all), ceilDivide(fetch->planned, all));
  Size apart = isKnown(rate) ? sized(line) : sizeCeil(sizeMul(rate, steps), lines);
  Address from = advance(e, fetch->start, times(e, firstStep, rate));
  for (int64_t i = 0; i < lines; i++)
    prefetch(e, displaced(from, sizeMul(apart, i)), false);
}

// Unrolls some steps, from the one with that number and that left offset.
static void emitSteps(Emitter *e, const Tile *tile, Index number, Index offset, Layout steps,
                      MlirValue *accumulators) {
  int64_t stepElements[MaxTileVectors], count = known(layoutSize(&steps));
  Address left[MaxTileRows], right[MaxTileVectors];
  findVectors(e, tile, quotient(e, number, stepsPerLoad(tile)), right, stepElements);
  for (int r = 0; r < tile->rows; r++)
    left[r] = r > 0 && tile->left[r].base.ptr == tile->left[0].base.ptr
                  ? displaced(left[0], sizeSub(tile->left[r].offset, tile->left[0].offset))
                  : advance(e, tile->left[r], offset);
  fetchAhead(e, tile, &tile->laterPanel, number, count);
  fetchAhead(e, tile, &tile->laterRows, number, count);
  e->pinLoads = true;
  for (int64_t i = 0; i < count; i++) {
    int field = (int)(i % stepsPerLoad(tile));
    MlirValue panel[MaxTileVectors];
    for (int v = 0; v < tile->vectors; v++) {
      panel[v] = loadWeights(e, tile, right[v], v, field);
      if (field + 1 == stepsPerLoad(tile))
        right[v] = displaced(right[v], stepElements[v]);
    }
    (tile->microkernel->pairsRows ? multiplyPairs : multiplyRows)(
        e, tile, left, emitOffset(e, &steps, fixed(i)).constant, panel, accumulators);
  }
  e->pinLoads = false;
}

static bool mayUnroll(const Tile *tile) {
  return tile->rows * tile->vectors <= tile->microkernel->mostUnrolledSums;
}

static void loopSteps(Emitter *e, const Tile *tile, Index number, Index offset, Range steps,
                      Digit unrolled, MlirValue *accumulators) {
  int count = tile->rows * tile->vectors;
  Loop loop = beginLoop(e, steps, known(unrolled.size), accumulators, count);
  Index first = plus(e, number, loop.index);
  emitSteps(e, tile, first, plus(e, offset, times(e, loop.index, unrolled.stride)),
            layoutOfDigit(unrolled), accumulators);
  endLoop(e, &loop, accumulators, count);
}

static void emitRun(Emitter *e, const Tile *tile, Index number, Index offset, Digit run,
                    MlirValue *accumulators) {
  int64_t unrolling = larger(mayUnroll(tile) ? StepsAnIteration : 1, stepsPerLoad(tile));
  Index all = tile->stepsTaken ? *tile->stepsTaken : fixed(run.size);
  Index looped = times(e, quotient(e, all, unrolling), unrolling);
  loopSteps(e, tile, number, offset, (Range){fixed(0), looped},
            (Digit){sized(unrolling), run.stride}, accumulators);
  Size rest = sizeSub(all.constant, looped.constant);
  if (!isFixed(all) || !isKnown(rest))
    rest = sized(unrolling > 1);
  if (known(rest) > 0)
    loopSteps(e, tile, number, offset, (Range){looped, all}, (Digit){rest, run.stride},
              accumulators);
}

// Short inner digits, such as an image's three channels, are unrolled whole.
void accumulateTile(Emitter *e, const Tile *tile, MlirValue *accumulators) {
  assert(tile->rows <= MaxTileRows && tile->vectors <= MaxTileVectors);
  const Layout *steps = &tile->steps;
  Size within = innermostDigit(steps).size;
  bool unrolled =
      isKnown(within) && known(within) <= ShortRun && mayUnroll(tile) && !tile->stepsTaken;
  for (int i = steps->count - 2; unrolled && i >= 0 && isKnown(steps->digits[i].size) &&
                                 known(within) * known(steps->digits[i].size) <= MostStepsUnrolled;
       i--)
    within = sizeMul(within, steps->digits[i].size);
  Layout outer, inner;
  splitLayout(steps, within, &outer, &inner);

  int count = tile->rows * tile->vectors;
  for (int i = 0; i < count; i++)
    accumulators[i] = resizeLanes(e, accumulators[i], lanesIn(e, tile, i % tile->vectors));
  pairUp(e, tile, accumulators);
  Loop *loops = ARENA_NEW(e->arena, Loop, outer.count);
  Index number = tile->block, offset = tile->blockOffset;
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
  pairUp(e, tile, accumulators);
}
