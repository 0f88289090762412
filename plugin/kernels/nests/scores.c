#include "plugin/kernels/nests/scores.h"

#include "plugin/kernels/emit/lanes.h"
#include "plugin/kernels/nests/dot.h"
#include "plugin/kernels/nests/tile.h"

static int lanesIn(const Emitter *e) { return e->settings->target->lanes; }

static Rows rowsOf(Emitter *e, const View *view, Index matrix, Size count, int64_t elements) {
  Rows rows = {.elements = elements};
  Layout matrices;
  splitLayout(&view->layout, sizeMul(count, elements), &matrices, &rows.layout);
  rows.start = advance(e, viewAddress(e, view), emitOffset(e, &matrices, matrix));
  return rows;
}

// A whole vector, with zeros past the row's end.
static MlirValue loadPart(Emitter *e, const Rows *rows, Index key, Index start, int64_t count) {
  Position position = {key, start, sized(rows->elements), (int)smaller(count, lanesIn(e))};
  return resizeLanes(e, loadAt(e, rows->start, &rows->layout, position), lanesIn(e));
}

// A vector's worth of keys from the first on. The last key stands in for those past it.
static void neighbours(Emitter *e, const Head *head, Index first, Index *keys) {
  for (int i = 0; i < lanesIn(e); i++)
    keys[i] = least(e, shifted(first, i), fixed(sizeSub(head->op->keyCount, 1)));
}

static MlirValue loadFactors(Emitter *e, const Head *head, const Rows *rows, Index key, Index start,
                             int64_t count) {
  return asFloatFactors(e, head->tiles->microkernel, loadPart(e, rows, key, start, count));
}

// Each lane has the elements of one step.
static MlirValue loadKeySteps(Emitter *e, const Head *head, Index key, const Pieces *elements) {
  MlirValue first = loadFactors(e, head, &head->keys, key, elements->start, elements->size);
  if (head->tiles->microkernel->group == 1)
    return first;
  int64_t rest = elements->size - lanesIn(e);
  MlirValue second =
      rest > 0 ? loadFactors(e, head, &head->keys, key, shifted(elements->start, lanesIn(e)), rest)
               : splatLike(e, first, 0);
  return reinterpret(e, joinVectors(e, first, second), ElementF32);
}

// As [panel][step][key][element].
static void packKeys(Emitter *e, Head *head, Range range) {
  int64_t width = head->tiles->panelWidth, group = head->tiles->microkernel->group;
  int64_t steps = paddedDepth(head->op, head->tiles) / group;
  Address words = scratch(e, ElementF32, sizeMul(sizeRoundUp(head->op->keyCount, width), steps));
  head->keys.packed = addressOf(pointerTo(e, words), head->tiles->microkernel->factor);
  range.end = times(e, quotient(e, shifted(range.end, width - 1), width), width);
  Loop first = beginLoop(e, range, lanesIn(e), NULL, 0);
  Index keys[MaxLanes], panel = times(e, quotient(e, first.index, width), width * steps);
  neighbours(e, head, first.index, keys);
  Address to = advance(e, words, plus(e, panel, modulo(e, first.index, width)));
  for (Pieces p = pieces(head->op->depth, lanesIn(e) * group); nextPiece(e, &p);) {
    MlirValue block[MaxLanes] = {0};
    for (int i = 0; i < lanesIn(e); i++)
      block[i] = loadKeySteps(e, head, keys[i], &p);
    transposeVectors(e, block);
    Address step = advance(e, to, times(e, p.start, width / group));
    for (int i = 0; i < ceilDivide(p.size, group); i++)
      store(e, displaced(step, i * width), block[i]);
  }
  endPlainLoop(e, &first);
}

static Size paddedKeyCount(const Head *head) {
  return sizeRoundUp(head->op->keyCount, head->tiles->microkernel->group);
}

// Packed values are [panel][step][element][key], and this key starts a step.
static Address packedValues(Emitter *e, const Head *head, const Pieces *panel, Index key) {
  Index offset = times(e, panel->start, paddedKeyCount(head));
  offset = plus(e, offset, times(e, key, roundUp(panel->size, lanesIn(e))));
  return advance(e, head->values.packed, offset);
}

// A step's second key has zeros if it lies past the end.
static MlirValue loadValueStep(Emitter *e, const Head *head, Index key, Index end, Index start,
                               int64_t count) {
  MlirValue first = loadFactors(e, head, &head->values, key, start, count);
  if (head->tiles->microkernel->group == 1)
    return first;
  Index next = shifted(key, 1);
  MlirValue second =
      loadFactors(e, head, &head->values, least(e, next, shifted(end, -1)), start, count);
  MlirValue place = indexValue(e, next),
            exists = compareInts(e, IntLess, place, indexValue(e, end));
  return interleave(e, first, choose(e, exists, second, splatLike(e, second, 0)));
}

static void packValues(Emitter *e, Head *head, Range range) {
  const Microkernel *microkernel = head->tiles->microkernel;
  int64_t width = head->op->width, lanes = lanesIn(e);
  head->values.packed =
      scratch(e, microkernel->factor, sizeMul(paddedKeyCount(head), roundUp(width, lanes)));
  Loop key = beginLoop(e, range, microkernel->group, NULL, 0);
  for (Pieces p = pieces(width, head->tiles->panelWidth); nextPiece(e, &p);) {
    Address to = packedValues(e, head, &p, key.index);
    for (int64_t i = 0; i < p.size; i += lanes)
      store(e, displaced(to, i * microkernel->group),
            loadValueStep(e, head, key.index, range.end, shifted(p.start, i), p.size - i));
  }
  endPlainLoop(e, &key);
}

Head openHead(Emitter *e, const Attention *op, const AttentionTiles *tiles, Index matrix,
              Range keys) {
  Head head = {op, tiles, .values = rowsOf(e, &op->values, matrix, op->keyCount, op->width)};
  if (op->depth > 0)
    head.keys = rowsOf(e, &op->keys, matrix, op->keyCount, op->depth);
  if (tiles->packs && op->depth > 0)
    packKeys(e, &head, keys);
  if (tiles->packs)
    packValues(e, &head, keys);
  return head;
}

static MlirValue dotKeys(Emitter *e, const Head *head, Address query, Index first) {
  int lanes = lanesIn(e);
  Index keys[MaxLanes];
  MlirValue sums[MaxLanes] = {0};
  neighbours(e, head, first, keys);
  for (int i = 0; i < lanes; i++)
    sums[i] = splat(e, ElementF32, lanes, 0);
  for (Pieces p = carrying(pieces(head->op->depth, lanes), sums, lanes); nextPiece(e, &p);) {
    MlirValue part = resizeLanes(e, load(e, advance(e, query, p.start), (int)p.size), lanes);
    for (int i = 0; i < lanes; i++)
      sums[i] = multiplyAdd(e, part, loadPart(e, &head->keys, keys[i], p.start, p.size), sums[i]);
  }
  return sumsOfVectors(e, sums);
}

static Tile tileOf(const Emitter *e, const Head *head, int64_t columns, Address left,
                   int64_t depth) {
  int group = head->tiles->microkernel->group;
  Tile tile = {.rows = (int)head->tiles->tileRows,
               .vectors = vectorsIn(e, columns),
               .columns = columns,
               .microkernel = head->tiles->microkernel,
               .steps = stridedLayout(depth / group, group)};
  for (int r = 0; r < tile.rows; r++)
    tile.left[r] = displaced(left, r * depth);
  return tile;
}

void multiplyKeys(Emitter *e, const Head *head, Address queries, Range keys, Address scores) {
  const AttentionTiles *tiles = head->tiles;
  int lanes = lanesIn(e);
  Loop first = beginLoop(e, keys, tiles->panelWidth, NULL, 0);
  int64_t depth = paddedDepth(head->op, tiles);
  Tile tile = tileOf(e, head, tiles->panelWidth, queries, depth);
  MlirValue sums[MaxAccumulators] = {0};
  if (tiles->packs) {
    tile.right = advance(e, head->keys.packed, times(e, first.index, depth));
    for (int i = 0; i < tile.rows * tile.vectors; i++)
      sums[i] = splat(e, ElementF32, lanes, 0);
    accumulateTile(e, &tile, sums);
  } else {
    sums[0] = dotKeys(e, head, queries, first.index);
  }
  Address to = advance(e, scores, first.index);
  for (int r = 0; r < tile.rows; r++)
    for (int v = 0; v < tile.vectors; v++)
      store(e, displaced(to, (r * tiles->blockKeys) + ((int64_t)v * lanes)),
            sums[(r * tile.vectors) + v]);
  endPlainLoop(e, &first);
}

static void addValuesInPlace(Emitter *e, const Head *head, Address weights, Range keys,
                             const Pieces *panel, MlirValue *sums) {
  int vectors = vectorsIn(e, panel->size);
  Loop key = beginLoop(e, keys, 1, sums, vectors);
  MlirValue weight = loadSplat(e, advance(e, weights, key.index), lanesIn(e));
  for (int v = 0; v < vectors; v++) {
    int64_t done = (int64_t)v * lanesIn(e);
    MlirValue value =
        loadPart(e, &head->values, key.index, shifted(panel->start, done), panel->size - done);
    sums[v] = multiplyAdd(e, weight, value, sums[v]);
  }
  endLoop(e, &key, sums, vectors);
}

void addValues(Emitter *e, const Head *head, Address weights, Range keys, Address factors,
               Address sums) {
  const AttentionTiles *tiles = head->tiles;
  int64_t lanes = lanesIn(e), padded = roundUp(head->op->width, lanes);
  int group = tiles->microkernel->group;
  Index count = quotient(e, shifted(minus(e, keys.end, keys.begin), group - 1), group);
  int64_t width = tiles->packs ? tiles->panelWidth : MaxTileVectors * lanes;
  for (Pieces p = pieces(head->op->width, width); nextPiece(e, &p);) {
    Tile tile = tileOf(e, head, p.size, advance(e, weights, keys.begin), tiles->blockKeys);
    Address first = advance(e, sums, p.start), places[MaxAccumulators];
    MlirValue values[MaxAccumulators];
    for (int i = 0; i < tile.rows * tile.vectors; i++) {
      places[i] = displaced(first, (i / tile.vectors * padded) + (i % tile.vectors * lanes));
      MlirValue factor = loadSplat(e, displaced(factors, i / tile.vectors), (int)lanes);
      values[i] = multiply(e, load(e, places[i], (int)lanes), factor);
    }
    if (tiles->packs) {
      tile.right = packedValues(e, head, &p, keys.begin);
      tile.stepsTaken = &count;
      accumulateTile(e, &tile, values);
    } else {
      addValuesInPlace(e, head, weights, keys, &p, values);
    }
    for (int i = 0; i < tile.rows * tile.vectors; i++)
      store(e, places[i], resizeLanes(e, values[i], (int)lanes));
  }
}
