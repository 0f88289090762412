// The loops and the running softmax of attention, as schedule/attention.h describes them.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/emit/approximate.h"
#include "plugin/kernels/emit/lanes.h"
#include "plugin/kernels/nests/dot.h"
#include "plugin/kernels/nests/scores.h"
#include <float.h>
#include <math.h>

// A block of rows. Each has a slot in the scratch, and the last row also fills the spare slots.
typedef struct {
  const Head *head;
  Index matrix;
  Range rows;
  int64_t slots, queryElements, sumElements;
  Address queries, sums;
  Address peaks, totals;   // the highest score so far, and a vector of sums of weights below it
  Address scores, factors; // of one tile; a factor takes the old sums to the new peak
  Address weights;         // the scores' own room, if they have one type
} Block;

static int lanesIn(const Emitter *e) { return e->settings->target->lanes; }

// The keys that some rows of a matrix must meet, from the start of a panel. A row that is masked
// whole meets all, so that it gives what the ops give.
static Range reachOf(Emitter *e, const Attention *a, const AttentionTiles *tiles, Index matrix,
                     Range rows) {
  if (!a->endKeys.buffer)
    return upTo(a->keyCount);
  Index first = times(e, quotient(e, matrix, a->repeats), a->rows);
  MlirValue ends[] = {indexValue(e, fixed(a->keyCount)), indexValue(e, fixed(0))};
  Loop row = beginLoop(e, rows, 1, ends, 2);
  Position position = {plus(e, first, row.index), fixed(0), sized(1), 1};
  MlirValue begin = laneAsIndex(e, loadView(e, &a->firstKeys, position), 0).value;
  MlirValue end = laneAsIndex(e, loadView(e, &a->endKeys, position), 0).value;
  MlirValue zero = indexValue(e, fixed(0)), masked = compareInts(e, IntAtLeast, zero, end);
  ends[0] = binary(e, "arith.minsi", ends[0], choose(e, masked, zero, begin));
  end = choose(e, masked, indexValue(e, fixed(a->keyCount)), end);
  ends[1] = binary(e, "arith.maxsi", ends[1], end);
  endLoop(e, &row, ends, 2);
  Index panel = quotient(e, indexOf(ends[0]), tiles->panelWidth);
  return (Range){times(e, panel, tiles->panelWidth), indexOf(ends[1])};
}

// Counted through all matrices.
static Index rowInSlot(Emitter *e, const Block *b, Index slot) {
  Index row = least(e, plus(e, b->rows.begin, slot), shifted(b->rows.end, -1));
  return plus(e, times(e, b->matrix, b->head->op->rows), row);
}

static void openSlot(Emitter *e, const Block *b, Index slot) {
  const Attention *a = b->head->op;
  int lanes = lanesIn(e);
  Index row = rowInSlot(e, b, slot);
  Address query = advance(e, b->queries, times(e, slot, b->queryElements));
  for (Pieces p = pieces(a->depth, lanes); nextPiece(e, &p);) {
    MlirValue value =
        evaluateInput(e, &a->queries, (Position){row, p.start, sized(a->depth), (int)p.size});
    store(e, advance(e, query, p.start), asFloatFactors(e, b->head->tiles->microkernel, value));
  }
  if (b->queryElements > a->depth)
    store(e, displaced(query, a->depth), splat(e, query.element, 1, 0));
  Address sums = advance(e, b->sums, times(e, slot, b->sumElements));
  MlirValue zeros = splat(e, ElementF32, lanes, 0);
  for (Pieces p = pieces(b->sumElements, lanes); nextPiece(e, &p);)
    store(e, advance(e, sums, p.start), zeros);
  store(e, advance(e, b->totals, times(e, slot, lanes)), zeros);
  store(e, advance(e, b->peaks, slot), splat(e, ElementF32, 1, -FLT_MAX));
}

// A NaN may get lost here, but not in its weight.
static MlirValue higher(Emitter *e, const void *unused, MlirValue a, MlirValue b) {
  (void)unused;
  return choose(e, compareReals(e, RealGreater, a, b), a, b);
}

static MlirValue summed(Emitter *e, const void *unused, MlirValue a, MlirValue b) {
  (void)unused;
  return add(e, a, b);
}

// Turns a row's products into scores, and gives the highest that the row has had.
static MlirValue scoreRow(Emitter *e, const Block *b, Index slot, Range vectors, Address scores) {
  const Attention *a = b->head->op;
  int lanes = lanesIn(e);
  Index row = rowInSlot(e, b, slot);
  MlirValue peak = loadSplat(e, advance(e, b->peaks, slot), lanes);
  MlirValue lowest = splatLike(e, peak, -INFINITY);
  Pieces p = carrying(only(cutInto(a->keyCount, lanes), vectors), &peak, 1);
  while (nextPiece(e, &p)) {
    Position position = {row, p.start, a->keyCount, (int)p.size};
    Address place = advance(e, scores, p.start);
    MlirValue products = a->depth > 0 ? load(e, place, lanes) : (MlirValue){NULL};
    MlirValue value = fillLanes(e, evaluate(e, &a->scores, position, products), position, lowest);
    store(e, place, value);
    peak = higher(e, NULL, value, peak);
  }
  return takeLanes(e, foldLanes(e, peak, higher, NULL), lanes, 0, 0);
}

// Turns them on into weights.
static void weighRow(Emitter *e, const Block *b, Index slot, Range vectors, Index offset,
                     Address factor) {
  Address scores = advance(e, b->scores, offset), room = advance(e, b->weights, offset);
  int lanes = lanesIn(e);
  Address peakAt = advance(e, b->peaks, slot),
          totalAt = advance(e, b->totals, times(e, slot, lanes));
  MlirValue old = loadSplat(e, peakAt, lanes), peak = scoreRow(e, b, slot, vectors, scores);
  MlirValue shrink = emitWeight(e, subtract(e, old, peak));
  store(e, peakAt, resizeLanes(e, peak, 1));
  store(e, factor, resizeLanes(e, shrink, 1));
  MlirValue total = splatLike(e, peak, 0);
  Loop vector = beginLoop(e, vectors, 1, &total, 1);
  Index key = times(e, vector.index, lanes);
  MlirValue weights = emitWeight(e, subtract(e, load(e, advance(e, scores, key), lanes), peak));
  store(e, advance(e, room, key), asFloatFactors(e, b->head->tiles->microkernel, weights));
  total = add(e, total, weights);
  endLoop(e, &vector, &total, 1);
  store(e, totalAt, multiplyAdd(e, load(e, totalAt, lanes), shrink, total));
}

static void meetKeys(Emitter *e, const Block *b, Index firstSlot, Range keys) {
  const Attention *a = b->head->op;
  const AttentionTiles *tiles = b->head->tiles;
  int lanes = lanesIn(e);
  Range rows = {plus(e, b->rows.begin, firstSlot), b->rows.end};
  rows.end = least(e, shifted(rows.begin, tiles->tileRows), rows.end);
  Range reach = reachOf(e, a, tiles, b->matrix, rows);
  keys = (Range){greatest(e, keys.begin, reach.begin), least(e, keys.end, reach.end)};
  Loop any = beginIfLess(e, keys.begin, keys.end);
  Index origin = times(e, keys.begin, -1);
  if (a->depth > 0)
    multiplyKeys(e, b->head, advance(e, b->queries, times(e, firstSlot, b->queryElements)), keys,
                 advance(e, b->scores, origin));
  Range vectors = {quotient(e, keys.begin, lanes),
                   quotient(e, shifted(keys.end, lanes - 1), lanes)};
  Loop row = beginPlainLoop(e, upTo(tiles->tileRows));
  weighRow(e, b, plus(e, firstSlot, row.index), vectors,
           plus(e, origin, times(e, row.index, tiles->blockKeys)),
           advance(e, b->factors, row.index));
  endPlainLoop(e, &row);
  addValues(e, b->head, advance(e, b->weights, origin), keys, b->factors,
            advance(e, b->sums, times(e, firstSlot, b->sumElements)));
  endPlainLoop(e, &any);
}

static void closeSlot(Emitter *e, const Block *b, Index slot) {
  const Attention *a = b->head->op;
  int lanes = lanesIn(e);
  MlirValue total = load(e, advance(e, b->totals, times(e, slot, lanes)), lanes);
  total = takeLanes(e, foldLanes(e, total, summed, NULL), lanes, 0, 0);
  MlirValue zeros = splatLike(e, total, 0);
  // Without any keys there is no softmax, and the product is zero.
  MlirValue floor = splatLike(e, total, a->emptyRows == EmptyRowsZero);
  if (!atMost(1, a->keyCount))
    floor = choose(
        e, compareInts(e, IntEqual, indexValue(e, fixed(a->keyCount)), indexValue(e, fixed(0))),
        splatLike(e, total, 1), floor);
  MlirValue inverse =
      binary(e, "arith.divf", splatLike(e, total, 1), higher(e, NULL, floor, total));
  Address sums = advance(e, b->sums, times(e, slot, b->sumElements));
  Index row = rowInSlot(e, b, slot);
  for (Pieces p = pieces(a->width, lanes); nextPiece(e, &p);) {
    MlirValue value = multiply(e, load(e, advance(e, sums, p.start), lanes), inverse);
    if (a->emptyRows == NanRowsZero)
      value = choose(e, compareReals(e, RealGreater, total, zeros), value, zeros);
    finish(e, &a->tail, (Position){row, p.start, sized(a->width), (int)p.size}, value);
  }
}

static void emitBlock(Emitter *e, const Block *b) {
  const AttentionTiles *tiles = b->head->tiles;
  Range slots = {fixed(0), minus(e, b->rows.end, b->rows.begin)}, filled = slots, keys;
  filled.end = quotient(e, shifted(slots.end, tiles->tileRows - 1), tiles->tileRows);
  filled.end = times(e, filled.end, tiles->tileRows);
  Loop slot = beginPlainLoop(e, filled);
  openSlot(e, b, slot.index);
  endPlainLoop(e, &slot);

  Range reach = reachOf(e, b->head->op, tiles, b->matrix, b->rows);
  Loop block = beginChunks(e, reach, sized(tiles->blockKeys), &keys);
  Loop tile = beginLoop(e, slots, tiles->tileRows, NULL, 0);
  meetKeys(e, b, tile.index, keys);
  endPlainLoop(e, &tile);
  endPlainLoop(e, &block);

  slot = beginPlainLoop(e, slots);
  closeSlot(e, b, slot.index);
  endPlainLoop(e, &slot);
}

// The threads share the blocks of all matrices.
static void emitMatrices(Emitter *e, const Attention *a, const AttentionTiles *tiles) {
  Block b = {.slots = tiles->blockTiles * tiles->tileRows,
             .queryElements = paddedDepth(a, tiles),
             .sumElements = roundUp(a->width, lanesIn(e))};
  Element factor = tiles->microkernel->factor;
  b.queries = scratch(e, factor, sized(b.slots * larger(b.queryElements, 1)));
  b.sums = scratch(e, ElementF32, sized(b.slots * b.sumElements));
  b.peaks = scratch(e, ElementF32, sized(b.slots));
  b.totals = scratch(e, ElementF32, sized(b.slots * lanesIn(e)));
  b.scores = scratch(e, ElementF32, sized(tiles->tileRows * tiles->blockKeys));
  b.weights = factor == ElementF32 ? b.scores
                                   : scratch(e, factor, sized(tiles->tileRows * tiles->blockKeys));
  b.factors = scratch(e, ElementF32, sized(tiles->tileRows));

  Size blocks = sizeCeil(a->rows, b.slots);
  Range own = ownShare(e, sizeMul(a->matrices, blocks));
  Range matrices = {quotient(e, own.begin, blocks),
                    quotient(e, shifted(own.end, sizeSub(blocks, 1)), blocks)};
  Loop matrix = beginPlainLoop(e, isShared(e) ? matrices : upTo(a->matrices));
  Range rows = upTo(a->rows);
  if (isShared(e)) {
    Index first = times(e, matrix.index, blocks);
    rows.begin = greatest(e, times(e, minus(e, own.begin, first), b.slots), rows.begin);
    rows.end = least(e, times(e, minus(e, own.end, first), b.slots), rows.end);
  }
  Head head = openHead(e, a, tiles, matrix.index, reachOf(e, a, tiles, matrix.index, rows));
  b.head = &head;
  b.matrix = matrix.index;
  Loop block = beginChunks(e, rows, sized(b.slots), &b.rows);
  emitBlock(e, &b);
  endPlainLoop(e, &block);
  endPlainLoop(e, &matrix);
}

void emitAttention(Emitter *e, const Schedule *schedule) {
  const Attention *a = &schedule->kernel->attention;
  const AttentionSchedule *s = &schedule->attention;
  if (atMost(FewestPackedRows, a->rows) || atMost(a->rows, FewestPackedRows - 1)) {
    emitMatrices(e, a, atMost(FewestPackedRows, a->rows) ? &s->many : &s->few);
    return;
  }
  Loop branch = beginIfLess(e, fixed(a->rows), fixed(FewestPackedRows));
  emitMatrices(e, a, &s->few);
  beginElse(e, &branch);
  emitMatrices(e, a, &s->many);
  endPlainLoop(e, &branch);
}
