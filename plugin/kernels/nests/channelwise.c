#include "plugin/kernels/nests/channelwise.h"

#include "plugin/kernels/emit/rescale.h"
#include <math.h>

typedef struct {
  Index firstPixel; // of the output row
  Address image;
  Index top;  // the input row under the first tap, which may lie in the padding
  Range taps; // the rows of the window that do not
} Row;

typedef struct {
  Index x;      // fixed at an edge
  bool checked; // at an edge whose place is only known when the code runs
  int pixels, vectors;
  const Pieces *channels;
  MlirValue sums[2 * ChannelwiseSums];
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
    Index left = greatest(e, minus(e, fixed(sizeAdd(axis->size, roundUpward)), first), fixed(0));
    taps.end = least(e, quotient(e, left, axis->dilation), taps.end);
  }
  return taps;
}

static bool isInteger(const ChannelwiseSchedule *s) {
  return !isFloat(s->op.input.buffer->element);
}

// Integers cannot start a sum of floats, and the op itself adds the bias last.
static bool addsBiasLast(const Emitter *e, const ChannelwiseSchedule *s) {
  return isInteger(s) || e->settings->strict;
}

static Position positionOf(const Emitter *e, const ChannelwiseSchedule *s, const Tile *tile,
                           Index row, int v) {
  Position first = {row, tile->channels->start, sized(columnsOf(&s->op)), 0};
  return vectorAt(e, first, tile->channels->size, v);
}

static MlirValue loadInput(Emitter *e, const ChannelwiseSchedule *s, Address pixel,
                           Position position) {
  MlirValue value = loadAt(e, pixel, &s->channelOffsets, position);
  if (!isInteger(s) || s->op.kind == OpMaxPool2d)
    return value;
  value = withInteger(e, "arith.subi", resizeInteger(e, value, ElementI32), s->op.inputZero);
  return s->op.kind == OpDepthwiseConv2d ? convert(e, "arith.sitofp", value, ElementF32) : value;
}

static MlirValue firstValue(Emitter *e, const ChannelwiseSchedule *s, Position position) {
  Element element = s->op.input.buffer->element;
  if (s->op.kind == OpDepthwiseConv2d)
    return addsBiasLast(e, s) ? splat(e, ElementF32, position.lanes, 0)
                              : loadView(e, &s->op.bias, position);
  if (s->op.kind == OpAvgPool2d)
    return splat(e, isInteger(s) ? ElementI32 : element, position.lanes, 0);
  if (isInteger(s))
    return splat(e, element, position.lanes, -ldexp(1, (8 * elementBytes(element)) - 1));
  return splat(e, element, position.lanes, s->op.ignoreNan ? NAN : -INFINITY);
}

static MlirValue combine(Emitter *e, const ChannelwiseSchedule *s, MlirValue sum, MlirValue input,
                         MlirValue weight) {
  if (s->op.kind == OpDepthwiseConv2d)
    return multiplyAdd(e, input, weight, sum);
  return s->op.kind == OpMaxPool2d ? extremum(e, true, s->op.ignoreNan, sum, input)
                                   : add(e, sum, input);
}

// The nearest column stands in for one in the padding. That leaves a maximum as it is.
static MlirValue loadChecked(Emitter *e, const ChannelwiseSchedule *s, const Tile *tile, int v,
                             Address input, int64_t column) {
  const Axis *x = &s->op.window.x;
  Index first = firstInput(e, x, tile->x), wanted = shifted(first, column);
  Index taken = nearestBelow(e, wanted, x->size);
  MlirValue value =
      loadInput(e, s, advance(e, input, times(e, minus(e, taken, first), s->op.strides[2])),
                positionOf(e, s, tile, fixed(0), v));
  if (s->op.kind == OpMaxPool2d)
    return value;
  MlirValue place = indexValue(e, wanted);
  MlirValue inside = compareInts(e, IntBelowUnsigned, place, indexValue(e, fixed(x->size)));
  MlirValue mask = emit(e, "arith.extsi", scalarType(e->context, ElementI32), &inside, 1);
  MlirValue bits = binary(e, "arith.andi", reinterpret(e, value, ElementI32),
                          broadcast(e, mask, lanesOf(value)));
  return reinterpret(e, bits, elementIn(value));
}

// Applies `taps` taps of one row of the window, from the one with that number and input.
static void applyTaps(Emitter *e, const ChannelwiseSchedule *s, Tile *tile, int v, Index number,
                      int64_t taps, Address input) {
  const Axis *x = &s->op.window.x;
  MlirValue weights[MostUnrolledTaps] = {0};
  for (int tap = 0; tap < taps && s->op.kind == OpDepthwiseConv2d; tap++)
    weights[tap] = loadView(e, &s->op.weights, positionOf(e, s, tile, shifted(number, tap), v));
  bool atEdge = s->unrolled && isKnown(x->size) && isFixed(tile->x);
  int64_t first = atEdge ? (known(tile->x.constant) * x->stride) - x->before : 0;
  int64_t last = ((tile->pixels - 1) * x->stride) + ((taps - 1) * x->dilation);
  for (int64_t column = 0; column <= last; column++) {
    if (atEdge && (first + column < 0 || first + column >= known(x->size)))
      continue;
    MlirValue value = {NULL};
    for (int pixel = 0; pixel < tile->pixels; pixel++) {
      int64_t distance = column - (pixel * x->stride);
      if (distance < 0 || distance % x->dilation != 0 || distance / x->dilation >= taps)
        continue;
      if (mlirValueIsNull(value) && tile->checked)
        value = loadChecked(e, s, tile, v, input, column);
      if (mlirValueIsNull(value))
        value = loadInput(e, s, displaced(input, sizeMul(s->op.strides[2], column)),
                          positionOf(e, s, tile, fixed(0), v));
      MlirValue *sum = &tile->sums[(pixel * tile->vectors) + v];
      *sum = combine(e, s, *sum, value, weights[distance / x->dilation]);
    }
  }
}

static void accumulate(Emitter *e, const ChannelwiseSchedule *s, const Row *row, Tile *tile) {
  const Window *w = &s->op.window;
  int count = tile->pixels * tile->vectors;
  Address left = advance(e, row->image, times(e, firstInput(e, &w->x, tile->x), s->op.strides[2]));
  Range columnTaps = s->unrolled ? upTo(1) : tapsInside(e, &w->x, tile->x);
  Loop down = beginLoop(e, row->taps, 1, tile->sums, count);
  Loop across = beginLoop(e, columnTaps, 1, tile->sums, count);
  Index y = plus(e, row->top, times(e, down.index, w->y.dilation));
  Address input =
      advance(e, left, times(e, s->ring ? modulo(e, y, spanOf(&w->y)) : y, s->op.strides[1]));
  input = advance(e, input, times(e, across.index, sizeMul(s->op.strides[2], w->x.dilation)));
  Index number = plus(e, times(e, down.index, w->x.taps), across.index);
  for (int v = 0; v < tile->vectors; v++)
    applyTaps(e, s, tile, v, number, s->unrolled ? w->x.taps : 1, input);
  endLoop(e, &across, tile->sums, count);
  endLoop(e, &down, tile->sums, count);
}

static MlirValue countTaps(Emitter *e, Range taps) {
  return broadcast(e, indexValue(e, minus(e, taps.end, taps.begin)), 1);
}

// Integers are divided by the specification's reciprocal_scale.
static MlirValue average(Emitter *e, const ChannelwiseSchedule *s, const Row *row, Index x,
                         MlirValue sum) {
  MlirValue rows = countTaps(e, row->taps);
  MlirValue count = multiply(e, rows, countTaps(e, tapsInside(e, &s->op.window.x, x)));
  int lanes = lanesOf(sum);
  if (!isInteger(s)) {
    MlirValue divisor = convert(e, "arith.sitofp", count, ElementF32);
    return binary(e, "arith.divf", sum, takeLanes(e, divisor, lanes, 0, 0));
  }
  MlirValue unused = unary(e, "math.ctlz", withInteger(e, "arith.subi", count, 1));
  MlirValue bits = subtract(e, splatLike(e, count, 64), unused);
  MlirValue numerator = binary(e, "arith.shli", splatLike(e, count, 0x1p30 + 1), bits);
  MlirValue multiplier = resizeInteger(e, binary(e, "arith.divui", numerator, count), ElementI32);
  MlirValue shift = takeLanes(e, withInteger(e, "arith.addi", bits, 30), lanes, 0, 0);
  MlirValue mean = scaleVector(e, sum, takeLanes(e, multiplier, lanes, 0, 0), shift, false);
  return saturate(e, withInteger(e, "arith.addi", mean, s->op.outputZero),
                  s->op.input.buffer->element, false);
}

static void emitTile(Emitter *e, const ChannelwiseSchedule *s, const Row *row, Tile *tile) {
  Index firstPixel = plus(e, row->firstPixel, tile->x);
  for (int v = 0; v < tile->vectors; v++) {
    MlirValue first = firstValue(e, s, positionOf(e, s, tile, firstPixel, v));
    for (int pixel = 0; pixel < tile->pixels; pixel++)
      tile->sums[(pixel * tile->vectors) + v] = first;
  }
  for (int pixel = 0; pixel < tile->pixels; pixel++)
    prefetchTail(e, &s->op.tail, positionOf(e, s, tile, shifted(firstPixel, pixel), 0),
                 tile->channels->size);
  accumulate(e, s, row, tile);
  for (int i = 0; i < tile->pixels * tile->vectors; i++) {
    int pixel = i / tile->vectors;
    Position position = positionOf(e, s, tile, shifted(firstPixel, pixel), i % tile->vectors);
    MlirValue value = tile->sums[i];
    Loop exists = {0};
    if (tile->checked && pixel > 0)
      exists = beginIfLess(e, shifted(tile->x, pixel), fixed(s->op.window.x.outputs));
    if (s->op.kind == OpAvgPool2d) {
      value = average(e, s, row, shifted(tile->x, pixel), value);
    } else if (s->op.kind == OpDepthwiseConv2d && addsBiasLast(e, s)) {
      if (isInteger(s))
        value = convert(e, "arith.fptosi", value, ElementI32);
      value = add(e, value, loadView(e, &s->op.bias, position));
    }
    finish(e, &s->op.tail, position, value);
    endPlainLoop(e, &exists);
  }
}

static void emitPixels(Emitter *e, const ChannelwiseSchedule *s, const Row *row, Index x,
                       int64_t pixels, bool checked) {
  int64_t width = larger(1, ChannelwiseSums / pixels) * e->settings->target->lanes;
  for (Pieces p = pieces(columnsOf(&s->op), width); nextPiece(e, &p);)
    emitTile(e, s, row,
             &(Tile){.x = x,
                     .checked = checked,
                     .pixels = (int)pixels,
                     .vectors = vectorsIn(e, p.size),
                     .channels = &p});
}

static void emitKnownTiles(Emitter *e, const ChannelwiseSchedule *s, const Row *row) {
  int64_t outputs = known(s->op.window.x.outputs);
  int64_t width = s->tileWidth, begin = known(s->firstInner), end = known(s->endInner);
  for (int64_t tile = 0; tile * width < outputs; tile++) {
    if (tile != begin || begin == end) {
      emitPixels(e, s, row, fixed(tile * width), smaller(width, outputs - (tile * width)), false);
      continue;
    }
    Loop inner = beginPlainLoop(e, (Range){fixed(begin), fixed(end)});
    emitPixels(e, s, row, times(e, inner.index, width), width, false);
    endPlainLoop(e, &inner);
    tile = end - 1;
  }
}

static void emitVariableTiles(Emitter *e, const ChannelwiseSchedule *s, const Row *row) {
  Size count = sizeCeil(s->op.window.x.outputs, s->tileWidth);
  Loop tile = beginPlainLoop(e, upTo(count)), edge = {0};
  Index x = times(e, tile.index, s->tileWidth);
  if (s->unrolled) {
    MlirValue number = indexValue(e, minus(e, tile.index, fixed(s->firstInner)));
    edge = beginIf(e, compareInts(e, IntBelowUnsigned, number,
                                  indexValue(e, fixed(sizeSub(s->endInner, s->firstInner)))));
  }
  emitPixels(e, s, row, x, s->tileWidth, false);
  if (s->unrolled) {
    beginElse(e, &edge);
    emitPixels(e, s, row, x, s->tileWidth, true);
  }
  endPlainLoop(e, &edge);
  endPlainLoop(e, &tile);
}

void emitChannelwiseRow(Emitter *e, const ChannelwiseSchedule *s, Index number) {
  const Window *w = &s->op.window;
  Index y = modulo(e, number, w->y.outputs), image = quotient(e, number, w->y.outputs);
  Row row = {.firstPixel = times(e, number, w->x.outputs)};
  row.image = advance(e, viewAddress(e, &s->op.input),
                      times(e, image, s->ring ? sized(0) : s->op.strides[0]));
  row.top = firstInput(e, &w->y, y);
  row.taps = tapsInside(e, &w->y, y);
  (isKnown(w->x.size) ? emitKnownTiles : emitVariableTiles)(e, s, &row);
}
