// The loop nest, from the outside in:
//   matrices  of a batch with weights of its own
//   blocks    of rows, staged together
//   groups    of panels that fit the second-level cache, while the next group is fetched
//   tiles     of rows, each of which meets every panel of the group
#include "plugin/kernels/nests/product.h"

#include "plugin/kernels/nests/map.h"
#include "plugin/kernels/nests/stage.h"
#include "plugin/kernels/nests/tile.h"
#include <math.h>
#include <stdio.h>

enum {
  GroupBytes = 128 << 10,
  CachedWeightBytes = 256 << 10,
  SmallStageBytes = 64 << 10,
  LargeStageBytes = 640 << 10,
  FetchedWeightBytes = 32 << 10,
};

typedef struct {
  Product product;
  const Tail *tail;
  int64_t matrices, rows; // rows of one matrix
  bool integer, staged;
  Layout rowStarts, steps;
  int64_t run; // integers: consecutive elements of the depth, which are taken in pairs
  Tiling tiling;
  int64_t columnElements; // of packed weights
  int64_t groupPanels, blockTiles;
  View packed; // no buffer if the weights are packed when the code runs
} Plan;

KernelInfo describeProduct(const Product *p, const Tail *tail) {
  const Window *w = &p->window;
  KernelInfo info = {.kind = p->kind,
                     .flops = 2.0 * (double)tail->program.size * (double)depthOf(p),
                     .bytes = viewBytes(&p->weights)};
  snprintf(info.description, sizeof info.description, "%lldx%lldx%lld, %lld->%lld, %lldx%lld/%lld",
           (long long)w->batch, (long long)w->y.outputs, (long long)w->x.outputs,
           (long long)w->channels, (long long)p->columns, (long long)w->y.taps,
           (long long)w->x.taps, (long long)w->x.stride);
  describeProgram(&p->input, &info);
  describeTail(tail, &info);
  return info;
}

static bool slideAlong(const Axis *axis, const Layout *layout, Plan *plan) {
  if (isPlainAxis(axis)) {
    appendLayout(&plan->rowStarts, layout);
    return true;
  }
  int64_t stride = innermostDigit(layout).stride;
  appendDigit(&plan->rowStarts, axis->outputs, axis->stride * stride);
  appendDigit(&plan->steps, axis->taps, axis->dilation * stride);
  return layout->count <= 1;
}

// Reads an input as a matrix whose rows are the windows. They overlap, but no data is copied.
static bool slideOver(const Layout *input, const Shape *shape, Plan *plan) {
  const Window *w = &plan->product.window;
  Layout axes[4];
  if (!splitAxes(input, shape, axes))
    return false;
  plan->rowStarts = axes[0];
  plan->steps = (Layout){0};
  if (!slideAlong(&w->y, &axes[1], plan) || !slideAlong(&w->x, &axes[2], plan))
    return false;
  appendLayout(&plan->steps, &axes[3]);
  return true;
}

// An odd run takes one element too many, which meets a weight of zero.
static void pairSteps(Plan *plan) {
  Digit innermost = innermostDigit(&plan->steps);
  plan->run = innermost.stride == 1 ? innermost.size : 1;
  if (plan->run > 1) {
    plan->steps.count--;
    appendDigit(&plan->steps, ceilDivide(plan->run, 2), 2);
  }
}

static void planInput(Plan *plan) {
  const Window *w = &plan->product.window;
  const View *plain = plainView(&plan->product.input);
  Shape shape = inputShape(w), padded = stagedShape(w);
  plan->staged = plan->integer || !plain || !shapesEqual(&shape, &padded) ||
                 !slideOver(&plain->layout, &shape, plan);
  if (plan->staged) {
    Layout dense = stridedLayout(elementCount(&padded), 1);
    slideOver(&dense, &padded, plan);
  }
  plan->run = 1;
  if (plan->integer)
    pairSteps(plan);
}

static int64_t paddedColumns(const Site *site, int64_t columns) {
  return roundUp(columns, site->settings->target->lanes);
}

static void putWeight(void *data, Element element, int64_t index, double value) {
  if (element == ElementF32)
    ((float *)data)[index] = (float)value;
  else if (element == ElementI16)
    ((int16_t *)data)[index] = (int16_t)value;
  else
    ((int8_t *)data)[index] = (int8_t)value;
}

// A tile of few rows waits for its weights, so they stay narrow and are widened in registers.
static Element packedElement(const Plan *plan) {
  if (!plan->integer)
    return ElementF32;
  return plan->rows <= 2 && plan->product.weightZero == 0 ? ElementI8 : ElementI16;
}

// To [panel][step][column][one element, or a pair].
static View packWeights(const Site *site, const Plan *plan) {
  const Product *p = &plan->product;
  int64_t pair = plan->integer ? 2 : 1, width = plan->tiling.panels.width;
  Element element = packedElement(plan);
  void *data = NULL;
  View packed = newConstant(site->arena, site->at.context, element,
                            paddedColumns(site, p->columns) * plan->columnElements, &data);
  for (int64_t first = 0; first < p->columns; first += width) {
    int64_t columns = smaller(width, p->columns - first), padded = paddedColumns(site, columns);
    for (int64_t k = 0; k < depthOf(p); k++) {
      int64_t slot = (k / plan->run * roundUp(plan->run, pair)) + (k % plan->run);
      int64_t start =
          (first * plan->columnElements) + (slot / pair * padded * pair) + (slot % pair);
      for (int64_t n = 0; n < columns; n++)
        putWeight(data, element, start + (n * pair),
                  constantAt(&p->weights, (k * p->columns) + first + n) - (double)p->weightZero);
    }
  }
  return packed;
}

static int64_t weightBytes(const Plan *plan) {
  return plan->columnElements * plan->product.columns * elementBytes(packedElement(plan));
}

// Weights that stay cached allow small blocks, which keep the scratch small beside the tensors.
// Others are read again for each block.
static int64_t chooseBlockTiles(const Plan *plan) {
  const Product *p = &plan->product;
  int64_t tiles = plan->tiling.rows.count;
  if (!plan->staged)
    return tiles;
  int64_t tensors = (p->input.size * elementBytes(p->input.element)) +
                    (plan->tail->program.size * elementBytes(plan->tail->program.element));
  bool cached = plan->packed.buffer && weightBytes(plan) <= CachedWeightBytes;
  int64_t budget = cached ? smaller(SmallStageBytes, tensors / 5) : LargeStageBytes;
  int64_t room = larger(budget / elementBytes(stagedElement(p)),
                        stagedCount(&p->window, plan->tiling.rows.width));
  int64_t most = 1;
  while (most < tiles && stagedCount(&p->window, (most + 1) * plan->tiling.rows.width) <= room)
    most++;
  return ceilDivide(tiles, ceilDivide(tiles, most));
}

// Constant weights that are the same for the whole batch make it one matrix.
static int64_t countMatrices(Product *p) {
  Layout batch, one;
  int64_t size = depthOf(p) * p->columns;
  if (splitLayout(&p->weights.layout, size, &batch, &one) && batch.count == 1 &&
      batch.digits[0].stride == 0)
    p->weights.layout = one;
  return layoutSize(&p->weights.layout) / size;
}

static Plan planProduct(const Site *site, const Product *product, const Tail *tail) {
  Plan plan = {.product = *product, .tail = tail, .integer = !isFloat(product->input.element)};
  Window *w = &plan.product.window;
  plan.matrices = countMatrices(&plan.product);
  plan.rows = outputPixels(w) / plan.matrices;
  if (isPlainAxis(&w->y) && isPlainAxis(&w->x))
    *w = (Window){1, w->channels, plainAxis(outputPixels(w)), plainAxis(1)};
  planInput(&plan);
  plan.tiling = chooseTiling(site->settings->target, plan.rows, product->columns, plan.integer);
  plan.columnElements = layoutSize(&plan.steps) * (plan.integer ? 2 : 1);
  if (isConstant(&product->weights) && plan.matrices == 1)
    plan.packed = packWeights(site, &plan);
  int64_t panelBytes =
      plan.columnElements * plan.tiling.panels.width * elementBytes(packedElement(&plan));
  int64_t panels = plan.tiling.panels.count;
  plan.groupPanels = ceilDivide(panels, ceilDivide(panels, larger(1, GroupBytes / panelBytes)));
  plan.blockTiles = chooseBlockTiles(&plan);
  return plan;
}

// Where one thread is in the loop nest.
typedef struct {
  Index matrix;
  Range tiles, panels;
  Address input, weights; // as if whole, though the scratch may hold only a part
} Cursor;

static Address panelAt(Emitter *e, const Plan *plan, Address weights, Index firstColumn) {
  return advance(e, weights, times(e, firstColumn, plan->columnElements));
}

static void packGroup(Emitter *e, const Plan *plan, const Cursor *at) {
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

static void emitTile(Emitter *e, const Plan *plan, const Cursor *at, const Pieces *rows,
                     const Pieces *panel) {
  const Product *p = &plan->product;
  int lanes = e->settings->target->lanes;
  Index firstRow = plus(e, times(e, at->matrix, plan->rows), rows->start);
  Position first = {firstRow, panel->start, p->columns, 0};
  Tile tile = {.rows = (int)rows->size,
               .vectors = vectorsIn(e, panel->size),
               .steps = plan->steps,
               .right = panelAt(e, plan, at->weights, panel->start)};
  for (int r = 0; r < tile.rows; r++)
    tile.left[r] = advance(e, at->input, emitOffset(e, &plan->rowStarts, shifted(firstRow, r)));
  if (plan->packed.buffer && weightBytes(plan) > FetchedWeightBytes && plan->blockTiles > 1 &&
      plan->groupPanels < panel->count) {
    int64_t panelElements = plan->columnElements * panel->width;
    tile.fetchCount = ceilDivide(panelElements, plan->blockTiles);
    tile.fetch = advance(e, displaced(tile.right, plan->groupPanels * panelElements),
                         times(e, minus(e, rows->number, at->tiles.begin), tile.fetchCount));
  }

  MlirValue sums[MaxAccumulators];
  for (int v = 0; v < tile.vectors; v++) {
    MlirValue bias =
        p->bias.buffer
            ? resizeLanes(e, loadView(e, &p->bias, vectorAt(e, first, panel->size, v)), lanes)
            : splat(e, plan->integer ? ElementI32 : ElementF32, lanes, 0);
    for (int r = 0; r < tile.rows; r++)
      sums[(r * tile.vectors) + v] = bias;
  }
  accumulateTile(e, &tile, sums);
  for (int r = 0; r < tile.rows; r++) {
    first.row = shifted(firstRow, r);
    finishRow(e, plan->tail, first, panel->size, &sums[(ptrdiff_t)r * tile.vectors]);
  }
}

static void emitBlock(Emitter *e, const Plan *plan, Cursor at) {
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

static double busiestShare(int64_t count, int parts) {
  return (double)ceilDivide(count, parts) / (double)count;
}

// Threads share whatever keeps them evenly busy. Each then reads all of the other operand, so
// they rather split the larger one.
static void shareWork(Emitter *e, const Plan *plan, Range *matrices, Cursor *at) {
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

void emitProduct(const Site *site, const Product *product, const Tail *tail) {
  Plan plan = planProduct(site, product, tail);
  KernelInfo info = describeProduct(product, tail);
  Emitter kernel = beginKernel(site, &info), *e = &kernel;
  const Product *p = &plan.product;
  const Pieces *rows = &plan.tiling.rows;

  Range matrices = upTo(plan.matrices);
  Cursor at = {.tiles = rows->visited, .panels = plan.tiling.panels.visited};
  shareWork(e, &plan, &matrices, &at);
  Loop matrix = beginPlainLoop(e, matrices);
  at.matrix = matrix.index;
  Loop block = beginChunks(e, at.tiles, plan.blockTiles, &at.tiles);
  if (plan.staged) {
    Index first = times(e, at.matrix, plan.rows);
    Range pixels;
    pixels.begin = plus(e, first, pieceStart(e, rows, at.tiles.begin));
    pixels.end = plus(e, first, pieceStart(e, rows, at.tiles.end));
    int64_t count = stagedCount(&p->window, plan.blockTiles * rows->width) + plan.integer;
    at.input = stageRows(e, p, scratch(e, stagedElement(p), count), pixels);
  } else {
    at.input = viewAddress(e, plainView(&p->input));
  }
  emitBlock(e, &plan, at);
  endPlainLoop(e, &block);
  endPlainLoop(e, &matrix);
  endKernel(e);
}
