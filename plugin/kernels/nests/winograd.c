// A 3x3 convolution as one matrix product for each point of a transformed patch.
//
// For a block of patches: transform the inputs; then for each panel, multiply at every point and
// transform back. The transforms would smear a NaN or an infinity over its patch, so a patch that
// is not finite is computed again the direct way.
#include "plugin/kernels/nests/product.h"

#include "plugin/kernels/nests/map.h"
#include "plugin/kernels/nests/tile.h"
#include "plugin/kernels/nests/toomcook.h"
#include <math.h>

enum { FewestChannels = 8, SmallBlockBytes = 256 << 10, LargeBlockBytes = 1280 << 10 };

typedef struct {
  const Product *product;
  const Tail *tail;
  int outputs, points;           // of a patch: along one side, and in all
  int64_t down, across, patches; // in an image, and in the batch
  Tiling tiling;
  int64_t blockTiles;
  View input, zeros, packed, direct;
  int64_t strides[4];
  Address transformed, products, patch; // scratch
  int64_t transformedPlane, productPlane;
} Plan;

static Plan shapePlan(const Target *target, const Product *p, int outputs) {
  const Window *w = &p->window;
  Plan plan = {.product = p,
               .outputs = outputs,
               .points = (outputs + 2) * (outputs + 2),
               .down = ceilDivide(w->y.outputs, outputs),
               .across = ceilDivide(w->x.outputs, outputs)};
  plan.patches = w->batch * plan.down * plan.across;
  plan.tiling = chooseTiling(target, plan.patches, p->columns, ElementF32);
  int64_t patchBytes = plan.points * w->channels * 4, tiles = plan.tiling.rows.count;
  // The scratch stays small beside the tensors, unless that means reading large weights often.
  int64_t tensors = (p->input.size + (outputPixels(w) * p->columns)) * 4;
  int64_t budget = larger(smaller(SmallBlockBytes, tensors / 6),
                          smaller(LargeBlockBytes, patchBytes * p->columns * 2 / 5));
  int64_t most = larger(1, budget / (patchBytes * plan.tiling.rows.width));
  plan.blockTiles = ceilDivide(tiles, ceilDivide(tiles, most));
  return plan;
}

// Arithmetic and the first reading of the weights from memory overlap, but not wholly.
static double overlapped(double arithmetic, double weightElements) {
  double memory = weightElements * 4 / 6;
  return fmax(arithmetic, memory) + (0.3 * fmin(arithmetic, memory));
}

static double winogradCycles(const Target *target, const Plan *plan) {
  double in = (double)plan->product->window.channels, lanes = target->lanes;
  double out = (double)roundUp(plan->product->columns, target->lanes);
  double rows = fmax((double)plan->patches, 4);
  return overlapped(plan->points * rows * ((in * out / 2) + (3.5 * (in + out))) / lanes,
                    plan->points * in * out);
}

static bool isThreeTaps(const Axis *axis) {
  return axis->taps == 3 && axis->dilation == 1 && axis->stride == 1;
}

bool suitsWinograd(const Window *w, int64_t columns) {
  return isThreeTaps(&w->y) && isThreeTaps(&w->x) &&
         smaller(w->channels, columns) >= FewestChannels;
}

static bool choosePlan(const Site *site, const Product *p, Plan *best) {
  const Window *w = &p->window;
  const Target *target = site->settings->target;
  if (site->settings->strict || !isFloat(p->input.element) || !isConstant(&p->weights) ||
      !suitsWinograd(w, p->columns))
    return false;
  double weights = (double)(depthOf(p) * roundUp(p->columns, target->lanes));
  double fewest = 0.9 * overlapped(weights * (double)outputPixels(w) / 2 / target->lanes, weights);
  for (int outputs = 2; outputs <= MaxOutputs; outputs += 2) {
    Plan plan = shapePlan(target, p, outputs);
    if (winogradCycles(target, &plan) < fewest) {
      fewest = winogradCycles(target, &plan);
      *best = plan;
    }
  }
  return best->product != NULL;
}

// To [panel][point][input channel][column].
static View packWeights(const Site *site, const Plan *plan) {
  int64_t in = plan->product->window.channels, out = plan->product->columns;
  int64_t width = plan->tiling.panels.width, lanes = site->settings->target->lanes;
  const float *direct = plan->direct.buffer->constant.data;
  void *data = NULL;
  View packed = newConstant(site->arena, site->at.context, ElementF32,
                            roundUp(out, lanes) * in * plan->points, &data);
  for (int64_t first = 0; first < out; first += width) {
    int64_t columns = smaller(width, out - first), padded = roundUp(columns, lanes);
    for (int64_t i = 0; i < in * columns; i++) {
      int64_t channel = i / columns, column = i % columns;
      double taps[9], points[MaxPoints * MaxPoints];
      for (int tap = 0; tap < 9; tap++)
        taps[tap] = direct[(((tap * in) + channel) * out) + first + column];
      transformFilter(plan->outputs, taps, points);
      float *to = (float *)data + (first * in * plan->points) + (channel * padded) + column;
      for (int point = 0; point < plan->points; point++)
        to[point * in * padded] = (float)points[point];
    }
  }
  return packed;
}

// A patch's first output pixel.
typedef struct {
  Index image, y, x;
} Corner;

static Corner cornerOf(Emitter *e, const Plan *plan, Index patch) {
  Index row = quotient(e, patch, plan->across);
  Corner corner;
  corner.image = quotient(e, row, plan->down);
  corner.y = times(e, modulo(e, row, plan->down), plan->outputs);
  corner.x = times(e, modulo(e, patch, plan->across), plan->outputs);
  return corner;
}

static MlirValue within(Emitter *e, Index position, const Axis *axis) {
  MlirValue value = indexValue(e, position);
  return compareInts(e, IntBelowUnsigned, value, indexValue(e, fixed(axis->size)));
}

// The channels of an input pixel near a corner, or zeros if that is padding.
static Address pixelAt(Emitter *e, const Plan *plan, const Corner *corner, Index down,
                       Index right) {
  const Window *w = &plan->product->window;
  Index y = shifted(plus(e, corner->y, down), -w->y.before);
  Index x = shifted(plus(e, corner->x, right), -w->x.before);
  Address pixel =
      advance(e, viewAddress(e, &plan->input), times(e, corner->image, plan->strides[0]));
  pixel = advance(e, pixel, times(e, y, plan->strides[1]));
  MlirValue pointer = pointerTo(e, advance(e, pixel, times(e, x, plan->strides[2])));
  MlirValue insideRow = within(e, y, &w->y);
  MlirValue inside = binary(e, "arith.andi", insideRow, within(e, x, &w->x));
  return (Address){choose(e, inside, pointer, viewAddress(e, &plan->zeros).base), 0, ElementF32};
}

static void transformPatch(Emitter *e, const Plan *plan, Index patch, Index slot) {
  int64_t channels = plan->product->window.channels;
  int side = plan->outputs + 2;
  Corner corner = cornerOf(e, plan, patch);
  Address pixels[MaxPoints * MaxPoints];
  for (int i = 0; i < plan->points; i++)
    pixels[i] = pixelAt(e, plan, &corner, fixed(i / side), fixed(i % side));
  Address row = advance(e, plan->transformed, times(e, slot, channels));
  for (Pieces p = pieces(channels, e->settings->target->lanes); nextPiece(e, &p);) {
    MlirValue square[MaxPoints][MaxPoints];
    for (int i = 0; i < plan->points; i++)
      square[i / side][i % side] = load(e, advance(e, pixels[i], p.start), (int)p.size);
    transformInputs(e, plan->outputs, square);
    Address to = advance(e, row, p.start);
    for (int i = 0; i < plan->points; i++)
      store(e, displaced(to, i * plan->transformedPlane), square[i / side][i % side]);
  }
}

static void multiplyPoints(Emitter *e, const Plan *plan, Range tiles, Index firstPatch,
                           const Pieces *panel) {
  int64_t channels = plan->product->window.channels, lanes = e->settings->target->lanes;
  int64_t padded = roundUp(panel->size, lanes), planeElements = channels * padded;
  Address weights =
      advance(e, viewAddress(e, &plan->packed), times(e, panel->start, channels * plan->points));
  Loop point = beginPlainLoop(e, upTo(plan->points));
  Address inputs = advance(e, plan->transformed, times(e, point.index, plan->transformedPlane));
  Address products = advance(e, plan->products, times(e, point.index, plan->productPlane));
  weights = advance(e, weights, times(e, point.index, planeElements));
  for (Pieces rows = only(plan->tiling.rows, tiles); nextPiece(e, &rows);) {
    Index slot = minus(e, rows.start, firstPatch);
    Tile tile = {.rows = (int)rows.size,
                 .vectors = vectorsIn(e, panel->size),
                 .columns = panel->size,
                 .factor = ElementF32,
                 .steps = stridedLayout(channels, 1),
                 .right = weights};
    tile.laterPanel = fetchShare(e, displaced(weights, planeElements), planeElements,
                                 minus(e, rows.number, tiles.begin), plan->blockTiles);
    Address left = advance(e, inputs, times(e, slot, channels));
    for (int r = 0; r < tile.rows; r++)
      tile.left[r] = displaced(left, r * channels);
    MlirValue sums[MaxAccumulators];
    for (int i = 0; i < tile.rows * tile.vectors; i++)
      sums[i] = splat(e, ElementF32, (int)lanes, 0);
    accumulateTile(e, &tile, sums);
    Address to = advance(e, products, times(e, slot, padded));
    for (int i = 0; i < tile.rows * tile.vectors; i++)
      store(e, displaced(to, i * lanes), resizeLanes(e, sums[i], (int)lanes));
  }
  endPlainLoop(e, &point);
}

static void convolveDirectly(Emitter *e, const Plan *plan, const Corner *corner,
                             const Pieces *panel) {
  int64_t channels = plan->product->window.channels, out = plan->product->columns;
  Loop pixel = beginPlainLoop(e, upTo((int64_t)plan->outputs * plan->outputs));
  Loop column = beginPlainLoop(e, upTo(panel->size));
  MlirValue sum = splat(e, ElementF32, 1, 0);
  Loop tap = beginLoop(e, upTo(9), 1, &sum, 1);
  Index down = quotient(e, pixel.index, plan->outputs),
        right = modulo(e, pixel.index, plan->outputs);
  down = plus(e, down, quotient(e, tap.index, 3));
  right = plus(e, right, modulo(e, tap.index, 3));
  Address input = pixelAt(e, plan, corner, down, right);
  Loop channel = beginLoop(e, upTo(channels), 1, &sum, 1);
  Index row = plus(e, times(e, tap.index, channels), channel.index);
  MlirValue weight =
      loadView(e, &plan->direct, (Position){row, plus(e, panel->start, column.index), out, 1});
  sum = multiplyAdd(e, load(e, advance(e, input, channel.index), 1), weight, sum);
  endLoop(e, &channel, &sum, 1);
  endLoop(e, &tap, &sum, 1);
  Index slot = plus(e, times(e, pixel.index, panel->width), column.index);
  store(e, advance(e, plan->patch, slot), sum);
  endPlainLoop(e, &column);
  endPlainLoop(e, &pixel);
}

// Leaves the patch's pixels in scratch, and returns whether one of them is not finite.
static MlirValue transformBack(Emitter *e, const Plan *plan, Index slot, const Pieces *panel) {
  int lanes = e->settings->target->lanes, side = plan->outputs + 2;
  int64_t padded = roundUp(panel->size, lanes);
  MlirValue total = splat(e, ElementF32, lanes, 0), square[MaxPoints][MaxPoints];
  Loop column = beginLoop(e, upTo(padded), lanes, &total, 1);
  Address from = advance(e, plan->products, plus(e, times(e, slot, padded), column.index));
  for (int i = 0; i < plan->points; i++)
    square[i / side][i % side] = load(e, displaced(from, i * plan->productPlane), lanes);
  transformOutputs(e, plan->outputs, square);
  Address to = advance(e, plan->patch, column.index);
  for (int y = 0; y < plan->outputs; y++) {
    MlirValue rowTotal = square[y][0];
    for (int x = 0; x < plan->outputs; x++) {
      store(e, displaced(to, ((y * plan->outputs) + x) * panel->width), square[y][x]);
      rowTotal = x ? add(e, rowTotal, square[y][x]) : rowTotal;
    }
    total = add(e, total, rowTotal);
  }
  endLoop(e, &column, &total, 1);
  MlirValue nanUnlessFinite = subtract(e, total, total);
  return anyLane(e, compareReals(e, RealUnordered, nanUnlessFinite, nanUnlessFinite));
}

static Range pixelsFrom(Emitter *e, const Plan *plan, Index corner, const Axis *axis) {
  if (axis->outputs % plan->outputs == 0)
    return upTo(plan->outputs);
  return (Range){fixed(0), least(e, fixed(plan->outputs), minus(e, fixed(axis->outputs), corner))};
}

static Position resultAt(Emitter *e, const Plan *plan, const Corner *corner, Index down,
                         Index right, const Pieces *panel) {
  const Window *w = &plan->product->window;
  Index y = plus(e, plus(e, times(e, corner->image, w->y.outputs), corner->y), down);
  Index pixel = plus(e, plus(e, times(e, y, w->x.outputs), corner->x), right);
  return (Position){pixel, panel->start, plan->product->columns, 0};
}

static void finishPatch(Emitter *e, const Plan *plan, Index patch, Index slot,
                        const Pieces *panel) {
  const Product *p = plan->product;
  const Window *w = &p->window;
  int lanes = e->settings->target->lanes;
  Corner corner = cornerOf(e, plan, patch);
  for (int i = 0; i < plan->outputs * plan->outputs; i++)
    prefetchTail(
        e, plan->tail,
        resultAt(e, plan, &corner, fixed(i / plan->outputs), fixed(i % plan->outputs), panel),
        panel->size);
  Loop rare = beginIf(e, transformBack(e, plan, slot, panel));
  convolveDirectly(e, plan, &corner, panel);
  endPlainLoop(e, &rare);

  Loop down = beginPlainLoop(e, pixelsFrom(e, plan, corner.y, &w->y));
  Loop right = beginPlainLoop(e, pixelsFrom(e, plan, corner.x, &w->x));
  Index pixel = plus(e, times(e, down.index, plan->outputs), right.index);
  Address from = advance(e, plan->patch, times(e, pixel, panel->width));
  Position first = resultAt(e, plan, &corner, down.index, right.index, panel);
  for (int v = 0; v < vectorsIn(e, panel->size); v++) {
    Position position = vectorAt(e, first, panel->size, v);
    MlirValue value = load(e, displaced(from, (int64_t)v * lanes), position.lanes);
    finish(e, plan->tail, position, add(e, value, loadView(e, &p->bias, position)));
  }
  endPlainLoop(e, &right);
  endPlainLoop(e, &down);
}

static void emitBlock(Emitter *e, const Plan *plan, Range tiles, Range panels) {
  Range patches;
  patches.begin = pieceStart(e, &plan->tiling.rows, tiles.begin);
  patches.end = pieceStart(e, &plan->tiling.rows, tiles.end);
  Loop input = beginPlainLoop(e, patches);
  transformPatch(e, plan, input.index, minus(e, input.index, patches.begin));
  endPlainLoop(e, &input);
  for (Pieces panel = only(plan->tiling.panels, panels); nextPiece(e, &panel);) {
    multiplyPoints(e, plan, tiles, patches.begin, &panel);
    Loop patch = beginPlainLoop(e, patches);
    finishPatch(e, plan, patch.index, minus(e, patch.index, patches.begin), &panel);
    endPlainLoop(e, &patch);
  }
}

// With few patches, threads split the panels, so that each reads only its part of the weights.
// Each then transforms all inputs, which is faster than fetching them from another core's cache.
static bool sharesPanels(const Plan *plan, int threads) {
  int64_t tiles = plan->tiling.rows.count;
  return threads > 1 && plan->blockTiles == tiles &&
         busiestShare(plan->tiling.panels.count, threads) <= busiestShare(tiles, threads) &&
         plan->product->columns > 4 * plan->patches;
}

// An odd number of cache lines, so that the points of a patch do not compete for one cache set.
static int64_t planeSize(int64_t elements) {
  int64_t line = CacheLineBytes / 4;
  return (ceilDivide(elements, line) | 1) * line;
}

bool emitWinograd(const Site *site, const Product *product, const Tail *tail) {
  Plan plan = {0};
  if (!choosePlan(site, product, &plan))
    return false;
  Product stored = *product;
  Shape shape = inputShape(&product->window);
  void *zeros = NULL;
  plan.tail = tail;
  plan.input = materializeRows(site, &product->input, &shape, plan.strides);
  plan.zeros = newConstant(site->arena, site->at.context, ElementF32, shape.sizes[3], &zeros);
  plan.direct = denseCopy(site, &product->weights);
  plan.packed = packWeights(site, &plan);
  stored.kind = plan.outputs == 2 ? "winograd2" : "winograd4";
  stored.input = loadProgram(site->arena, &plan.input);
  stored.weights = plan.packed;

  KernelInfo info = describeProduct(&stored, tail);
  int threads = threadsFor(site->settings, &info);
  bool byPanels = sharesPanels(&plan, threads);
  if (!byPanels)
    plan.blockTiles = smaller(plan.blockTiles, ceilDivide(plan.tiling.rows.count, threads));
  int64_t patches = plan.blockTiles * plan.tiling.rows.width, width = plan.tiling.panels.width;
  plan.transformedPlane = planeSize(patches * shape.sizes[3]);
  plan.productPlane = planeSize(patches * width);

  Emitter kernel = beginKernel(site, &info), *e = &kernel;
  plan.transformed = scratch(e, ElementF32, plan.points * plan.transformedPlane);
  plan.products = scratch(e, ElementF32, plan.points * plan.productPlane);
  plan.patch = scratch(e, ElementF32, width * plan.outputs * plan.outputs);
  Range tiles = plan.tiling.rows.visited, panels = plan.tiling.panels.visited;
  if (byPanels)
    panels = ownShare(e, plan.tiling.panels.count);
  else
    tiles = ownShare(e, plan.tiling.rows.count);
  Loop block = beginChunks(e, tiles, plan.blockTiles, &tiles);
  emitBlock(e, &plan, tiles, panels);
  endPlainLoop(e, &block);
  endKernel(e);
  return true;
}
