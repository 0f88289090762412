#include "plugin/kernels/nests/product.h"

#include "plugin/kernels/emit/lanes.h"
#include "plugin/kernels/nests/narrow.h"
#include "plugin/kernels/nests/stage.h"
#include "plugin/kernels/nests/tile.h"
#include "plugin/packing/spills.h"

// Where one thread is in the loop nest.
typedef struct {
  Index matrix;
  Range tiles, panels;
  Address input, weights; // as if whole, though the scratch may hold only a part
} Cursor;

static Address panelAt(Emitter *e, const ProductSchedule *s, Address weights, Index firstColumn) {
  return advance(e, weights, times(e, firstColumn, s->columnElements));
}

static Address storedPanelAt(Emitter *e, const ProductSchedule *s, Index firstColumn) {
  return advance(e, viewAddress(e, &s->packed), times(e, firstColumn, storedColumnElements(s)));
}

static void packGroup(Emitter *e, const ProductSchedule *s, const Cursor *at) {
  const Product *p = &s->product;
  int64_t lanes = e->settings->target->lanes;
  for (Pieces panel = only(s->tiling.panels, at->panels); nextPiece(e, &panel);) {
    Loop k = beginPlainLoop(e, upTo(depthOf(p)));
    Address to = panelAt(e, s, at->weights, panel.start);
    to = advance(e, to, times(e, k.index, roundUp(panel.size, lanes)));
    Position first = {plus(e, times(e, at->matrix, depthOf(p)), k.index), panel.start, p->columns,
                      0};
    for (int v = 0; v < vectorsIn(e, panel.size); v++) {
      MlirValue weights = loadView(e, &p->weights, vectorAt(e, first, panel.size, v));
      store(e, displaced(to, v * lanes), resizeLanes(e, weights, (int)lanes));
    }
    endPlainLoop(e, &k);
  }
}

// Evenly spaced rows share one pointer.
static void findRows(Emitter *e, const ProductSchedule *s, const Cursor *at, Index first,
                     Tile *tile) {
  Layout matrices, rows = s->rowStarts;
  Address input = at->input;
  if (splitLayout(&s->rowStarts, s->rows, &matrices, &rows))
    input = advance(e, input, emitOffset(e, &matrices, at->matrix));
  else
    first = plus(e, times(e, at->matrix, s->rows), first);
  for (int r = 0; r < tile->rows; r++)
    tile->left[r] = r > 0 && rows.count == 1
                        ? displaced(tile->left[r - 1], rows.digits[0].stride)
                        : advance(e, input, emitOffset(e, &rows, shifted(first, r)));
}

// The tiles of a block share the fetching of the next group, and its panels that of the next rows.
static void planFetches(Emitter *e, const ProductSchedule *s, const Cursor *at, const Pieces *rows,
                        const Pieces *panel, Tile *tile) {
  if (s->fetchesPanels) {
    int64_t count = known(storedColumnElements(s)) * panel->cut.width;
    Address own = storedPanelAt(e, s, panel->start);
    tile->laterPanel = fetchShare(e, displaced(own, s->groupPanels * count), count,
                                  minus(e, rows->number, at->tiles.begin), s->blockTiles);
  }
  if (s->fetchesRows) {
    int64_t count = tile->rows * known(innermostDigit(&s->rowStarts).stride);
    tile->laterRows = fetchShare(e, displaced(tile->left[0], count), count,
                                 minus(e, panel->number, at->panels.begin), sized(s->groupPanels));
  }
}

static Position resultRow(Emitter *e, const Product *p, Position first, int r) {
  first.row = shifted(first.row, r);
  if (p->kind == OpTransposeConv2d)
    first.row = shifted(emitOffset(e, &p->resultRows, first.row), p->firstResultRow);
  return first;
}

// Those of the packed panel with that number, which has the tile's vectors from `first` on.
static void addSpills(Emitter *e, const ProductSchedule *s, const Tile *tile, Index panel,
                      int first, MlirValue *sums) {
  const Panels *panels = &s->spills.buffer->recipe->panels;
  Tile part = {.rows = tile->rows,
               .vectors = (int)smaller(tile->panelVectors, tile->vectors - first),
               .microkernel = tile->microkernel,
               .leftZero = tile->leftZero};
  part.columns = smaller(tile->columns - ((int64_t)first * panels->lanes), panels->width);
  MlirValue own[MaxAccumulators];
  for (int i = 0; i < part.rows * part.vectors; i++)
    own[i] = sums[(i / part.vectors * tile->vectors) + first + (i % part.vectors)];
  Address table = viewAddress(e, &s->spills);
  MlirValue ends = load(e, advance(e, table, panel), 2);
  Range numbers = {laneAsIndex(e, ends, 0), laneAsIndex(e, ends, 1)};
  Loop number = beginLoop(e, numbers, 1, own, part.rows * part.vectors);
  Address spill =
      advance(e, displaced(table, spillAt(panels, 0)), times(e, number.index, 1 + panels->width));
  Index offset = emitOffset(e, &tile->steps, laneAsIndex(e, load(e, spill, 1), 0));
  for (int r = 0; r < part.rows; r++)
    part.left[r] = advance(e, tile->left[r], offset);
  part.right = addressOf(pointerTo(e, displaced(spill, 1)), ElementI8);
  accumulateTile(e, &part, own);
  endLoop(e, &number, own, part.rows * part.vectors);
  for (int i = 0; i < part.rows * part.vectors; i++)
    sums[(i / part.vectors * tile->vectors) + first + (i % part.vectors)] = own[i];
}

static void emitTile(Emitter *e, const ProductSchedule *s, const Cursor *at, const Pieces *rows,
                     const Pieces *panel) {
  const Product *p = &s->product;
  int lanes = e->settings->target->lanes;
  Index firstRow = plus(e, times(e, at->matrix, s->rows), rows->start);
  Position first = {firstRow, panel->start, p->columns, 0};
  Tile tile = {.rows = (int)rows->size,
               .vectors = vectorsIn(e, panel->size),
               .steps = s->steps,
               .columns = panel->size,
               .microkernel = s->microkernel,
               .panelVectors = vectorsIn(e, s->packedWidth),
               .panelElements = sizeMul(storedColumnElements(s), s->packedWidth),
               .narrow = s->widensInRegisters ? &s->narrow : NULL,
               .leftZero = s->staging == InPlace ? s->factorZero : 0,
               .right = readsPacked(s) ? storedPanelAt(e, s, panel->start)
                                       : panelAt(e, s, at->weights, panel->start)};
  findRows(e, s, at, rows->start, &tile);
  planFetches(e, s, at, rows, panel, &tile);

  MlirValue sums[MaxAccumulators];
  for (int v = 0; v < tile.vectors; v++) {
    MlirValue bias =
        p->bias.buffer
            ? resizeLanes(e, loadView(e, &p->bias, vectorAt(e, first, panel->size, v)), lanes)
            : splat(e, isFloat(p->input.element) ? ElementF32 : ElementI32, lanes, 0);
    if (s->offsets.buffer) {
      Address offsets = advance(e, viewAddress(e, &s->offsets), panel->start);
      bias = add(e, bias, load(e, displaced(offsets, (int64_t)v * lanes), lanes));
    }
    for (int r = 0; r < tile.rows; r++)
      sums[(r * tile.vectors) + v] = bias;
  }
  for (int r = 0; r < tile.rows; r++)
    prefetchTail(e, &p->tail, resultRow(e, p, first, r), panel->size);
  if (s->widensInRegisters || s->quantizesInput)
    accumulateBlocks(e, s, &tile, panel->start, sums);
  else
    accumulateTile(e, &tile, sums);
  for (int v = 0; s->spills.buffer && v < tile.vectors; v += tile.panelVectors)
    addSpills(e, s, &tile,
              shifted(quotient(e, panel->start, s->packedWidth), v / tile.panelVectors), v, sums);
  for (int r = 0; r < tile.rows; r++)
    finishRow(e, &p->tail, resultRow(e, p, first, r), panel->size,
              &sums[(ptrdiff_t)r * tile.vectors]);
}

static void emitGroups(Emitter *e, const ProductSchedule *s, Cursor at) {
  int64_t width = s->tiling.panels.width;
  Loop group = beginChunks(e, at.panels, sized(s->groupPanels), &at.panels);
  if (!readsPacked(s)) {
    Address room =
        scratch(e, s->microkernel->factor, sizeMul(s->columnElements, s->groupPanels * width));
    at.weights = panelAt(e, s, room, times(e, at.panels.begin, -width));
    if (s->narrow.bits)
      widenPanels(e, s, at.panels, at.weights);
    else
      packGroup(e, s, &at);
  }
  for (Pieces rows = only(s->tiling.rows, at.tiles); nextPiece(e, &rows);)
    for (Pieces panel = only(s->tiling.panels, at.panels); nextPiece(e, &panel);)
      emitTile(e, s, &at, &rows, &panel);
  endPlainLoop(e, &group);
}

static void emitBlocks(Emitter *e, const ProductSchedule *s, Cursor at) {
  const Product *p = &s->product;
  Loop block = beginChunks(e, at.tiles, s->blockTiles, &at.tiles);
  if (s->staging != InPlace) {
    Index first = times(e, at.matrix, s->rows);
    Range pixels = piecesSpan(e, &s->tiling.rows, at.tiles);
    pixels.begin = plus(e, first, pixels.begin);
    pixels.end = plus(e, first, pixels.end);
    at.input = stageRows(e, s, pixels);
  } else {
    at.input = viewAddress(e, plainView(&p->input));
  }
  emitGroups(e, s, at);
  endPlainLoop(e, &block);
}

// For one matrix on this thread, or for this thread's share of all if `matrix` is null.
static void emitShare(Emitter *e, const ProductSchedule *s, const Index *matrix) {
  Range matrices = matrix ? (Range){*matrix, shifted(*matrix, 1)} : upTo(s->matrices);
  Cursor at = {.tiles = upTo(s->tiling.rows.count), .panels = upTo(s->tiling.panels.count)};
  Range *shared[] = {
      [SplitMatrices] = &matrices, [SplitTiles] = &at.tiles, [SplitPanels] = &at.panels};
  if (!matrix)
    *shared[s->split] = ownShare(e, shared[s->split]->end.constant);
  Loop each = beginPlainLoop(e, matrices);
  at.matrix = each.index;
  emitBlocks(e, s, at);
  endPlainLoop(e, &each);
}

// NOLINTNEXTLINE(misc-no-recursion): there are at most three schedules
static void emitChosen(Emitter *e, const ProductSchedule *s, const Index *matrix) {
  Loop branch = {0};
  if (s->thinner) {
    branch = beginIfLess(e, fixed(s->rows), fixed(s->tiling.rows.narrowWidth));
    emitChosen(e, s->thinner, matrix);
    beginElse(e, &branch);
  }
  emitShare(e, s, matrix);
  endPlainLoop(e, &branch);
}

void emitMatrix(Emitter *e, const ProductSchedule *s, Index matrix) { emitChosen(e, s, &matrix); }

void emitProduct(Emitter *e, const Schedule *schedule) { emitChosen(e, &schedule->product, NULL); }
