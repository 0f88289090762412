// A tile is some neighbouring pixels of one output row, by some vectors of channels. It loads each
// input once for all the taps that meet it. Taps in the padding are skipped: rows by the bounds of
// a loop, columns by tiles made for the left and right edge.
#include "plugin/kernels/nests/channelwise.h"

#include "plugin/kernels/emit/rescale.h"
#include "plugin/kernels/nests/map.h"
#include <math.h>

enum { TileSize = 8, MostUnrolledTaps = 11, MostEdgeTiles = 6 };

typedef struct {
  Index firstPixel; // of the output row
  Address image;
  Index top;  // the input row under the first tap, which may lie in the padding
  Range taps; // the rows of the window that do not
} Row;

typedef struct {
  Index x; // fixed at an edge
  int pixels, vectors;
  const Pieces *channels;
  MlirValue sums[2 * TileSize];
} Tile;

static Index firstInput(Emitter *e, const Axis *axis, Index output) {
  return shifted(times(e, output, axis->stride), -axis->before);
}

static Range tapsInside(Emitter *e, const Axis *axis, Index output) {
  Index first = firstInput(e, axis, output);
  Range taps = upTo(axis->taps);
  int64_t roundUpward = axis->dilation - 1;
  if (axis->before > 0)
    taps.begin =
        quotient(e, greatest(e, minus(e, fixed(roundUpward), first), fixed(0)), axis->dilation);
  if (axis->after > 0) {
    Index left = greatest(e, minus(e, fixed(axis->size + roundUpward), first), fixed(0));
    taps.end = least(e, quotient(e, left, axis->dilation), taps.end);
  }
  return taps;
}

static bool isInteger(const ChannelwisePlan *plan) { return !isFloat(plan->op.input.element); }

// Integers cannot start a sum of floats, and the op itself adds the bias last.
static bool addsBiasLast(const Emitter *e, const ChannelwisePlan *plan) {
  return isInteger(plan) || e->settings->strict;
}

static Position positionOf(const Emitter *e, const ChannelwisePlan *plan, const Tile *tile,
                           Index row, int v) {
  Position first = {row, tile->channels->start, plan->columns, 0};
  return vectorAt(e, first, tile->channels->size, v);
}

static MlirValue loadInput(Emitter *e, const ChannelwisePlan *plan, Address pixel,
                           Position position) {
  MlirValue value = loadAt(e, pixel, &plan->channelOffsets, position);
  if (!isInteger(plan) || plan->op.kind == MaxPool)
    return value;
  value = withInteger(e, "arith.subi", resizeInteger(e, value, ElementI32), plan->op.inputZero);
  return plan->op.kind == Depthwise ? convert(e, "arith.sitofp", value, ElementF32) : value;
}

static MlirValue firstValue(Emitter *e, const ChannelwisePlan *plan, Position position) {
  Element element = plan->op.input.element;
  if (plan->op.kind == Depthwise)
    return addsBiasLast(e, plan) ? splat(e, ElementF32, position.lanes, 0)
                                 : loadView(e, &plan->op.bias, position);
  if (plan->op.kind == AveragePool)
    return splat(e, isInteger(plan) ? ElementI32 : element, position.lanes, 0);
  if (isInteger(plan))
    return splat(e, element, position.lanes, -ldexp(1, (8 * elementBytes(element)) - 1));
  return splat(e, element, position.lanes, plan->op.ignoreNan ? NAN : -INFINITY);
}

static MlirValue combine(Emitter *e, const ChannelwisePlan *plan, MlirValue sum, MlirValue input,
                         MlirValue weight) {
  if (plan->op.kind == Depthwise)
    return multiplyAdd(e, input, weight, sum);
  return plan->op.kind == MaxPool ? extremum(e, true, plan->op.ignoreNan, sum, input)
                                  : add(e, sum, input);
}

// Applies `taps` taps of one row of the window, from the one with that number and input.
static void applyTaps(Emitter *e, const ChannelwisePlan *plan, Tile *tile, int v, Index number,
                      int64_t taps, Address input) {
  const Axis *x = &plan->op.window.x;
  MlirValue weights[MostUnrolledTaps] = {0};
  for (int tap = 0; tap < taps && plan->op.kind == Depthwise; tap++)
    weights[tap] =
        loadView(e, &plan->op.weights, positionOf(e, plan, tile, shifted(number, tap), v));
  bool atEdge = plan->unrolled && isFixed(tile->x);
  int64_t first = (tile->x.constant * x->stride) - x->before;
  int64_t last = ((tile->pixels - 1) * x->stride) + ((taps - 1) * x->dilation);
  for (int64_t column = 0; column <= last; column++) {
    if (atEdge && (first + column < 0 || first + column >= x->size))
      continue;
    MlirValue value = {NULL};
    for (int pixel = 0; pixel < tile->pixels; pixel++) {
      int64_t distance = column - (pixel * x->stride);
      if (distance < 0 || distance % x->dilation != 0 || distance / x->dilation >= taps)
        continue;
      if (mlirValueIsNull(value))
        value = loadInput(e, plan, displaced(input, column * plan->strides[2]),
                          positionOf(e, plan, tile, fixed(0), v));
      MlirValue *sum = &tile->sums[(pixel * tile->vectors) + v];
      *sum = combine(e, plan, *sum, value, weights[distance / x->dilation]);
    }
  }
}

static void accumulate(Emitter *e, const ChannelwisePlan *plan, const Row *row, Tile *tile) {
  const Window *w = &plan->op.window;
  int count = tile->pixels * tile->vectors;
  Address left = advance(e, row->image, times(e, firstInput(e, &w->x, tile->x), plan->strides[2]));
  Range columnTaps = plan->unrolled ? upTo(1) : tapsInside(e, &w->x, tile->x);
  Loop down = beginLoop(e, row->taps, 1, tile->sums, count);
  Loop across = beginLoop(e, columnTaps, 1, tile->sums, count);
  Index y = plus(e, row->top, times(e, down.index, w->y.dilation));
  Address input =
      advance(e, left, times(e, plan->ring ? modulo(e, y, spanOf(&w->y)) : y, plan->strides[1]));
  input = advance(e, input, times(e, across.index, w->x.dilation * plan->strides[2]));
  Index number = plus(e, times(e, down.index, w->x.taps), across.index);
  for (int v = 0; v < tile->vectors; v++)
    applyTaps(e, plan, tile, v, number, plan->unrolled ? w->x.taps : 1, input);
  endLoop(e, &across, tile->sums, count);
  endLoop(e, &down, tile->sums, count);
}

static MlirValue countTaps(Emitter *e, Range taps) {
  return broadcast(e, indexValue(e, minus(e, taps.end, taps.begin)), 1);
}

// Integers are divided by the specification's reciprocal_scale.
static MlirValue average(Emitter *e, const ChannelwisePlan *plan, const Row *row, Index x,
                         MlirValue sum) {
  MlirValue rows = countTaps(e, row->taps);
  MlirValue count = multiply(e, rows, countTaps(e, tapsInside(e, &plan->op.window.x, x)));
  int lanes = lanesOf(sum);
  if (!isInteger(plan)) {
    MlirValue divisor = convert(e, "arith.sitofp", count, ElementF32);
    return binary(e, "arith.divf", sum, takeLanes(e, divisor, lanes, 0, 0));
  }
  MlirValue unused = unary(e, "math.ctlz", withInteger(e, "arith.subi", count, 1));
  MlirValue bits = subtract(e, splatLike(e, count, 64), unused);
  MlirValue numerator = binary(e, "arith.shli", splatLike(e, count, 0x1p30 + 1), bits);
  MlirValue multiplier = resizeInteger(e, binary(e, "arith.divui", numerator, count), ElementI32);
  MlirValue shift = takeLanes(e, withInteger(e, "arith.addi", bits, 30), lanes, 0, 0);
  MlirValue mean = scaleVector(e, sum, takeLanes(e, multiplier, lanes, 0, 0), shift, false);
  return saturate(e, withInteger(e, "arith.addi", mean, plan->op.outputZero),
                  plan->op.input.element, false);
}

static void emitTile(Emitter *e, const ChannelwisePlan *plan, const Row *row, Tile *tile) {
  Index firstPixel = plus(e, row->firstPixel, tile->x);
  for (int v = 0; v < tile->vectors; v++) {
    MlirValue first = firstValue(e, plan, positionOf(e, plan, tile, firstPixel, v));
    for (int pixel = 0; pixel < tile->pixels; pixel++)
      tile->sums[(pixel * tile->vectors) + v] = first;
  }
  for (int pixel = 0; pixel < tile->pixels; pixel++)
    prefetchTail(e, plan->tail, positionOf(e, plan, tile, shifted(firstPixel, pixel), 0),
                 tile->channels->size);
  accumulate(e, plan, row, tile);
  for (int i = 0; i < tile->pixels * tile->vectors; i++) {
    int pixel = i / tile->vectors;
    Position position = positionOf(e, plan, tile, shifted(firstPixel, pixel), i % tile->vectors);
    MlirValue value = tile->sums[i];
    if (plan->op.kind == AveragePool) {
      value = average(e, plan, row, shifted(tile->x, pixel), value);
    } else if (plan->op.kind == Depthwise && addsBiasLast(e, plan)) {
      if (isInteger(plan))
        value = convert(e, "arith.fptosi", value, ElementI32);
      value = add(e, value, loadView(e, &plan->op.bias, position));
    }
    finish(e, plan->tail, position, value);
  }
}

static void emitPixels(Emitter *e, const ChannelwisePlan *plan, const Row *row, Index x,
                       int64_t pixels) {
  int64_t width = larger(1, TileSize / pixels) * e->settings->target->lanes;
  for (Pieces p = pieces(plan->columns, width); nextPiece(e, &p);)
    emitTile(
        e, plan, row,
        &(Tile){.x = x, .pixels = (int)pixels, .vectors = vectorsIn(e, p.size), .channels = &p});
}

// The tiles that are whole and need no padding.
static void innerTiles(const Axis *x, int64_t width, int64_t *begin, int64_t *end) {
  int64_t reach = x->before + x->size - spanOf(x);
  *begin =
      smaller(ceilDivide(ceilDivide(x->before, x->stride), width), ceilDivide(x->outputs, width));
  *end = larger(*begin, reach < 0 ? 0 : ((reach / x->stride) + 1) / width);
}

static void emitTiles(Emitter *e, const ChannelwisePlan *plan, const Row *row) {
  const Axis *x = &plan->op.window.x;
  int64_t width = plan->tileWidth, begin = 0, end = x->outputs;
  if (plan->unrolled)
    innerTiles(x, width, &begin, &end);
  for (int64_t tile = 0; tile * width < x->outputs; tile++) {
    if (tile != begin || begin == end) {
      emitPixels(e, plan, row, fixed(tile * width), smaller(width, x->outputs - (tile * width)));
      continue;
    }
    Loop inner = beginPlainLoop(e, (Range){fixed(begin), fixed(end)});
    emitPixels(e, plan, row, times(e, inner.index, width), width);
    endPlainLoop(e, &inner);
    tile = end - 1;
  }
}

static void chooseTiles(ChannelwisePlan *plan) {
  const Axis *x = &plan->op.window.x;
  // Pixels share loads only if their windows overlap. Otherwise memory is best read in order.
  int64_t width = spanOf(x) > x->stride ? evenPieces(x->outputs, TileSize).width : 1;
  int64_t begin = 0, end = 0;
  innerTiles(x, width, &begin, &end);
  plan->unrolled =
      x->taps <= MostUnrolledTaps && ceilDivide(x->outputs, width) - (end - begin) <= MostEdgeTiles;
  plan->tileWidth = plan->unrolled ? width : 1;
}

static View weightsAsFloats(const Site *site, const Channelwise *op) {
  int64_t count = layoutSize(&op->weights.layout);
  void *data = NULL;
  View view = newConstant(site->arena, site->at.context, ElementF32, count, &data);
  for (int64_t i = 0; i < count; i++)
    ((float *)data)[i] = (float)(constantAt(&op->weights, i) - (double)op->weightZero);
  return view;
}

KernelInfo describeChannelwise(const ChannelwisePlan *plan) {
  static const char *const kinds[] = {"depthwise", "max_pool", "avg_pool"};
  const Window *w = &plan->op.window;
  double taps = (double)(w->y.taps * w->x.taps * plan->tail->program.size);
  KernelInfo info = {.kind = kinds[plan->op.kind],
                     .flops = plan->op.kind == Depthwise ? 2 * taps : taps,
                     .bytes = viewBytes(&plan->input)};
  describeMore(&info, "%lldx%lldx%lld, %lld, %lldx%lld/%lld", (long long)w->batch,
               (long long)w->y.outputs, (long long)w->x.outputs, (long long)plan->columns,
               (long long)w->y.taps, (long long)w->x.taps, (long long)w->x.stride);
  describeTail(plan->tail, &info);
  return info;
}

ChannelwisePlan planChannelwise(const Site *site, const Channelwise *op, const Tail *tail) {
  const Window *w = &op->window;
  ChannelwisePlan plan = {.op = *op,
                          .tail = tail,
                          .columns = w->channels * op->multiplier,
                          .channelOffsets = stridedLayout(w->channels, 1)};
  appendDigit(&plan.channelOffsets, op->multiplier, 0);
  Shape shape = inputShape(w);
  plan.input = materializeRows(site, &op->input, &shape, plan.strides);
  if (op->kind == Depthwise && isConstant(&op->weights))
    plan.op.weights = weightsAsFloats(site, op);
  chooseTiles(&plan);
  return plan;
}

void emitChannelwiseRow(Emitter *e, const ChannelwisePlan *plan, Index number) {
  const Window *w = &plan->op.window;
  Index y = modulo(e, number, w->y.outputs), image = quotient(e, number, w->y.outputs);
  Row row = {.firstPixel = times(e, number, w->x.outputs)};
  row.image =
      advance(e, viewAddress(e, &plan->input), times(e, image, plan->ring ? 0 : plan->strides[0]));
  row.top = firstInput(e, &w->y, y);
  row.taps = tapsInside(e, &w->y, y);
  emitTiles(e, plan, &row);
}
