// The loop nest, from the outside in:
//   matrices  of a batch with weights of its own
//   blocks    of rows, staged together
//   groups    of panels that fit the second-level cache, while the next group is fetched
//   tiles     of rows, each of which meets every panel of the group
#include "plugin/kernels/nests/product_plan.h"

#include "plugin/kernels/nests/stage.h"
#include <math.h>

// Less than this arrives in time without being asked for.
enum { FetchedWeightBytes = 32 << 10 };

KernelInfo describeProduct(const Product *p, const Tail *tail) {
  const Window *w = &p->window;
  KernelInfo info = {.kind = p->kind,
                     .flops = 2.0 * (double)(outputPixels(w) * p->columns) * (double)depthOf(p),
                     .bytes = viewBytes(&p->weights)};
  describeMore(&info, "%lldx%lldx%lld, %lld->%lld, %lldx%lld/%lld", (long long)w->batch,
               (long long)w->y.outputs, (long long)w->x.outputs, (long long)w->channels,
               (long long)p->columns, (long long)w->y.taps, (long long)w->x.taps,
               (long long)w->x.stride);
  describeProgram(&p->input, &info);
  describeTail(tail, &info);
  return info;
}

// Where one thread is in the loop nest.
typedef struct {
  Index matrix;
  Range tiles, panels;
  Address input, weights; // as if whole, though the scratch may hold only a part
} Cursor;

static Address panelAt(Emitter *e, const ProductPlan *plan, Address weights, Index firstColumn) {
  return advance(e, weights, times(e, firstColumn, plan->columnElements));
}

static void packGroup(Emitter *e, const ProductPlan *plan, const Cursor *at) {
  const Product *p = &plan->product;
  int64_t lanes = e->settings->target->lanes;
  for (Pieces panel = only(plan->tiling.panels, at->panels); nextPiece(e, &panel);) {
    Loop k = beginPlainLoop(e, upTo(depthOf(p)));
    Address to = panelAt(e, plan, at->weights, panel.start);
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
static void findRows(Emitter *e, const ProductPlan *plan, const Cursor *at, Index first,
                     Tile *tile) {
  Layout matrices, rows = plan->rowStarts;
  Address input = at->input;
  if (splitLayout(&plan->rowStarts, plan->rows, &matrices, &rows))
    input = advance(e, input, emitOffset(e, &matrices, at->matrix));
  else
    first = plus(e, times(e, at->matrix, plan->rows), first);
  for (int r = 0; r < tile->rows; r++)
    tile->left[r] = r > 0 && rows.count == 1
                        ? displaced(tile->left[r - 1], rows.digits[0].stride)
                        : advance(e, input, emitOffset(e, &rows, shifted(first, r)));
}

// The tiles of a block share the fetching of the next group, and its panels that of the next rows.
static void planFetches(Emitter *e, const ProductPlan *plan, const Cursor *at, const Pieces *rows,
                        const Pieces *panel, Tile *tile) {
  if (plan->packed.buffer && plan->weightBytes > FetchedWeightBytes && plan->blockTiles > 1 &&
      plan->groupPanels < panel->count) {
    int64_t count = plan->columnElements * panel->width;
    tile->laterPanel = fetchShare(e, displaced(tile->right, plan->groupPanels * count), count,
                                  minus(e, rows->number, at->tiles.begin), plan->blockTiles);
  }
  int64_t depth = depthOf(&plan->product);
  bool denseRows = plan->rowStarts.count == 1 && plan->rowStarts.digits[0].stride == depth;
  if (e->parts > 1 && !plan->staged && denseRows && rows->count > 1)
    tile->laterRows =
        fetchShare(e, displaced(tile->left[0], tile->rows * depth), tile->rows * depth,
                   minus(e, panel->number, at->panels.begin), plan->groupPanels);
}

static Position resultRow(Emitter *e, const Product *p, Position first, int r) {
  first.row = shifted(first.row, r);
  if (p->scattered)
    first.row = shifted(emitOffset(e, &p->resultRows, first.row), p->firstResultRow);
  return first;
}

static void emitTile(Emitter *e, const ProductPlan *plan, const Cursor *at, const Pieces *rows,
                     const Pieces *panel) {
  const Product *p = &plan->product;
  int lanes = e->settings->target->lanes;
  Index firstRow = plus(e, times(e, at->matrix, plan->rows), rows->start);
  Position first = {firstRow, panel->start, p->columns, 0};
  Tile tile = {.rows = (int)rows->size,
               .vectors = vectorsIn(e, panel->size),
               .steps = plan->steps,
               .columns = panel->size,
               .factor = p->factor,
               .leftZero = plan->staged ? 0 : p->factorZero,
               .right = panelAt(e, plan, at->weights, panel->start)};
  findRows(e, plan, at, rows->start, &tile);
  planFetches(e, plan, at, rows, panel, &tile);

  MlirValue sums[MaxAccumulators];
  for (int v = 0; v < tile.vectors; v++) {
    MlirValue bias =
        p->bias.buffer
            ? resizeLanes(e, loadView(e, &p->bias, vectorAt(e, first, panel->size, v)), lanes)
            : splat(e, isFloat(p->factor) ? ElementF32 : ElementI32, lanes, 0);
    if (plan->offsets.buffer) {
      Address offsets = advance(e, viewAddress(e, &plan->offsets), panel->start);
      bias = add(e, bias, load(e, displaced(offsets, (int64_t)v * lanes), lanes));
    }
    for (int r = 0; r < tile.rows; r++)
      sums[(r * tile.vectors) + v] = bias;
  }
  for (int r = 0; r < tile.rows; r++)
    prefetchTail(e, plan->tail, resultRow(e, p, first, r), panel->size);
  accumulateTile(e, &tile, sums);
  for (int r = 0; r < tile.rows; r++)
    finishRow(e, plan->tail, resultRow(e, p, first, r), panel->size,
              &sums[(ptrdiff_t)r * tile.vectors]);
}

static void emitGroups(Emitter *e, const ProductPlan *plan, Cursor at) {
  int64_t width = plan->tiling.panels.width;
  Loop group = beginChunks(e, at.panels, plan->groupPanels, &at.panels);
  if (plan->packed.buffer) {
    at.weights = viewAddress(e, &plan->packed);
  } else {
    Address room = scratch(e, ElementF32, plan->groupPanels * width * plan->columnElements);
    at.weights = panelAt(e, plan, room, times(e, at.panels.begin, -width));
    packGroup(e, plan, &at);
  }
  for (Pieces rows = only(plan->tiling.rows, at.tiles); nextPiece(e, &rows);)
    for (Pieces panel = only(plan->tiling.panels, at.panels); nextPiece(e, &panel);)
      emitTile(e, plan, &at, &rows, &panel);
  endPlainLoop(e, &group);
}

// Threads share whatever keeps them evenly busy. Each then reads all of the other operand, so
// they rather split the larger one.
static void shareWork(Emitter *e, const ProductPlan *plan, Range *matrices, Cursor *at) {
  int64_t tiles = plan->tiling.rows.count, panels = plan->tiling.panels.count;
  bool weightsLarger = plan->product.columns > plan->rows;
  double byTiles = busiestShare(tiles, e->parts);
  double byPanels = busiestShare(panels, e->parts) * (weightsLarger ? 0.95 : 1.1);
  if (plan->matrices > 1 && busiestShare(plan->matrices, e->parts) <= 1.1 * fmin(byTiles, byPanels))
    *matrices = ownShare(e, plan->matrices);
  else if (byTiles <= byPanels)
    at->tiles = ownShare(e, tiles);
  else
    at->panels = ownShare(e, panels);
}

static void emitBlocks(Emitter *e, const ProductPlan *plan, Cursor at) {
  const Product *p = &plan->product;
  Loop block = beginChunks(e, at.tiles, plan->blockTiles, &at.tiles);
  if (plan->staged) {
    Index first = times(e, at.matrix, plan->rows);
    Range pixels;
    pixels.begin = plus(e, first, pieceStart(e, &plan->tiling.rows, at.tiles.begin));
    pixels.end = plus(e, first, pieceStart(e, &plan->tiling.rows, at.tiles.end));
    at.input = stageRows(e, p, scratch(e, p->factor, blockCount(plan, plan->blockTiles)), pixels);
  } else {
    at.input = viewAddress(e, plainView(&p->input));
  }
  emitGroups(e, plan, at);
  endPlainLoop(e, &block);
}

static Cursor wholeMatrix(const ProductPlan *plan, Index matrix) {
  return (Cursor){
      .matrix = matrix, .tiles = plan->tiling.rows.visited, .panels = plan->tiling.panels.visited};
}

void emitMatrix(Emitter *e, const ProductPlan *plan, Index matrix) {
  emitBlocks(e, plan, wholeMatrix(plan, matrix));
}

void emitProduct(const Site *site, const Product *product, const Tail *tail) {
  ProductPlan plan = planProduct(site, product, tail, false);
  KernelInfo info = describeProduct(product, tail);
  Emitter kernel = beginKernel(site, &info), *e = &kernel;
  Range matrices = upTo(plan.matrices);
  Cursor at = wholeMatrix(&plan, fixed(0));
  shareWork(e, &plan, &matrices, &at);
  Loop matrix = beginPlainLoop(e, matrices);
  at.matrix = matrix.index;
  emitBlocks(e, &plan, at);
  endPlainLoop(e, &matrix);
  endKernel(e);
}
