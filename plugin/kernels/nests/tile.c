#include "plugin/kernels/nests/tile.h"

#include "plugin/ir/uses.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

enum { StepsAnIteration = 4, ShortRun = 15, MostStepsUnrolled = 27 };

// Cycles a step on a core that starts two multiply-adds and two loads a cycle and has each
// result after four. The panel comes from further away than the rows do, which breaks ties.
static double stepCycles(double rows, double vectors) {
  return fmax(fmax(rows * vectors, rows + vectors) / 2, 4) + (0.1 * vectors);
}

Tiling chooseTiling(const Target *target, int64_t rows, int64_t columns, Element factor) {
  int temporaries = factor == ElementI16 || !target->fusedMultiply ? 2 : 1;
  Tiling best = {0};
  double fewest = INFINITY;
  for (int64_t vectors = 1; vectors <= MaxTileVectors; vectors++) {
    // A single row uses each vector of the panel once, straight from memory.
    int64_t height = larger(1, (target->registers - temporaries - vectors) / vectors);
    Tiling tiling = {evenPieces(rows, smaller(height, MaxTileRows)),
                     pieces(columns, vectors * target->lanes)};
    double meanHeight = (double)rows / (double)tiling.rows.count;
    double cycles = (double)tiling.panels.wideCount * stepCycles(meanHeight, (double)vectors);
    if (tiling.panels.narrowWidth > 0)
      cycles +=
          stepCycles(meanHeight, (double)ceilDivide(tiling.panels.narrowWidth, target->lanes));
    cycles *= (double)tiling.rows.count;
    if (cycles < fewest) {
      fewest = cycles;
      best = tiling;
    }
  }
  return best;
}

static MlirValue callDot(Emitter *e, const char *intrinsic, const MlirValue *operands, int count) {
  Attribute attributes[] = {
      {"intrin", mlirStringAttrGet(e->context, stringRef(intrinsic))},
      {"operandSegmentSizes", mlirDenseI32ArrayGet(e->context, 2, (int32_t[]){count, 0})},
      {"op_bundle_sizes", mlirDenseI32ArrayGet(e->context, 0, NULL)}};
  MlirType type =
      vectorType(e, ElementI32, lanesOf(operands[1]) / factorsPerStep(elementIn(operands[1])));
  return opResult(buildOp(&e->at, "llvm.call_intrinsic", type, operands, count, attributes,
                          COUNT_OF(attributes)));
}

static MlirValue pairDot(Emitter *e, const Target *target, MlirValue a, MlirValue b) {
  if (e->settings->intrinsics && target->pairDot)
    return callDot(e, target->pairDot, (MlirValue[]){a, b}, 2);
  MlirValue left = resizeInteger(e, a, ElementI32);
  MlirValue products = multiply(e, left, resizeInteger(e, b, ElementI32));
  MlirValue even = takeLanes(e, products, target->lanes, 0, 2);
  return add(e, even, takeLanes(e, products, target->lanes, 1, 2));
}

// The target whose vectors suit the v-th of a panel: the last may be half empty.
static const Target *targetOf(const Emitter *e, const Tile *tile, int v) {
  const Target *target = e->settings->target;
  int64_t columns = tile->columns - ((int64_t)v * target->lanes);
  return target->half && columns <= target->half->lanes ? target->half : target;
}

static MlirValue addProducts(Emitter *e, const Target *target, MlirValue sum, MlirValue left,
                             MlirValue right) {
  left = resizeLanes(e, left, lanesOf(right));
  if (elementIn(left) == ElementF32)
    return multiplyAdd(e, left, right, sum);
  if (elementIn(left) == ElementI16)
    return add(e, sum, pairDot(e, target, left, right));
  return callDot(e, target->quadDot, (MlirValue[]){sum, left, right}, 3);
}

// One step's left elements, repeated for each lane.
static MlirValue loadFactor(Emitter *e, const Tile *tile, Address address) {
  int lanes = e->settings->target->lanes;
  if (isFloat(address.element))
    return loadSplat(e, address, lanes);
  MlirValue group = reinterpret(e, load(e, address, factorsPerStep(tile->factor)),
                                address.element == tile->factor ? ElementI32 : ElementI16);
  MlirValue groups = reinterpret(e, takeLanes(e, group, lanes, 0, 0), address.element);
  return withInteger(e, "arith.subi", resizeInteger(e, groups, tile->factor), tile->leftZero);
}

static int64_t vectorElements(const Emitter *e, const Tile *tile) {
  return (int64_t)e->settings->target->lanes * factorsPerStep(tile->factor);
}

static void emitStep(Emitter *e, const Tile *tile, const Address *left, int64_t leftOffset,
                     Address right, MlirValue *accumulators) {
  int64_t elements = vectorElements(e, tile);
  MlirValue panel[MaxTileVectors];
  for (int v = 0; v < tile->vectors; v++) {
    panel[v] = load(e, displaced(right, v * elements),
                    targetOf(e, tile, v)->lanes * factorsPerStep(tile->factor));
    if (right.element != tile->factor)
      panel[v] = resizeInteger(e, panel[v], tile->factor);
  }
  for (int r = 0; r < tile->rows; r++) {
    MlirValue factor = loadFactor(e, tile, displaced(left[r], leftOffset));
    for (int v = 0; v < tile->vectors; v++) {
      MlirValue *sum = &accumulators[(r * tile->vectors) + v];
      *sum = addProducts(e, targetOf(e, tile, v), *sum, factor, panel[v]);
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

// LLVM regroups the sums of pairs of unrolled steps, and a large tile has no registers for that.
static bool mayUnroll(const Tile *tile) {
  return tile->factor != ElementI16 || tile->rows * tile->vectors <= MaxTileVectors;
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
    accumulators[i] = resizeLanes(e, accumulators[i], targetOf(e, tile, i % tile->vectors)->lanes);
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
