#include "plugin/kernels/nests/stage.h"

Shape stagedShape(const Window *w) {
  return (Shape){4, {w->batch, paddedSize(&w->y), paddedSize(&w->x), w->channels}};
}

static bool isPlanar(const Product *product, int64_t *strides) {
  const View *plain = plainView(&product->input);
  Shape shape = inputShape(&product->window);
  return plain && isFloat(product->input.element) && axisStrides(&plain->layout, &shape, strides) &&
         shape.sizes[2] > 1 && strides[2] == 1 && strides[3] != 1;
}

Layout stagedLayout(const Product *product) {
  Shape shape = stagedShape(&product->window);
  int64_t strides[4], width = shape.sizes[2], channels = shape.sizes[3];
  if (!isPlanar(product, strides))
    return stridedLayout(elementCount(&shape), 1);
  Layout layout = stridedLayout(shape.sizes[0] * shape.sizes[1], width * channels);
  appendDigit(&layout, width, 1);
  appendDigit(&layout, channels, width);
  return layout;
}

int64_t stagedCount(const Window *w, int64_t pixels) {
  int64_t advances = ceilDivide(pixels - 1, w->x.outputs), height = paddedSize(&w->y);
  int64_t seams = w->batch > 1 ? ceilDivide(advances, w->y.outputs) : 0;
  int64_t rows = (advances * w->y.stride) + spanOf(&w->y) +
                 (seams * larger(0, height - (w->y.outputs * w->y.stride)));
  return smaller(rows, w->batch * height) * paddedSize(&w->x) * w->channels;
}

static int stagedLanes(const Emitter *e, Address to) {
  return e->settings->target->lanes * 4 / elementBytes(to.element);
}

static void pad(Emitter *e, const Product *product, Address to, int64_t count) {
  for (Pieces p = pieces(count, stagedLanes(e, to)); nextPiece(e, &p);)
    store(e, advance(e, to, p.start),
          splat(e, to.element, (int)p.size, (double)paddingOf(product)));
}

// Stages consecutive elements, as runs of the length that suits the input's views.
static void copyRuns(Emitter *e, const Product *product, Range runs, int64_t run, Address to) {
  const View *plain = plainView(&product->input);
  bool contiguous = plain && innermostDigit(&plain->layout).stride == 1;
  int lanes = e->settings->target->lanes;
  Loop loop = beginPlainLoop(e, runs);
  to = advance(e, to, times(e, minus(e, loop.index, runs.begin), run));
  for (Pieces p = pieces(run, contiguous ? smaller(stagedLanes(e, to), MaxLanes) : lanes);
       nextPiece(e, &p);) {
    MlirValue value =
        evaluateInput(e, &product->input, (Position){loop.index, p.start, run, (int)p.size});
    if (!isFloat(to.element))
      value =
          withInteger(e, "arith.subi", resizeInteger(e, value, to.element), product->factorZero);
    store(e, advance(e, to, p.start), value);
  }
  endPlainLoop(e, &loop);
}

static void copyPlanes(Emitter *e, const Product *product, Index row, const int64_t *strides,
                       Address to) {
  const Window *w = &product->window;
  Layout rows = stridedLayout(w->batch, strides[0]);
  appendDigit(&rows, w->y.size, strides[1]);
  Address from = advance(e, viewAddress(e, plainView(&product->input)), emitOffset(e, &rows, row));
  Loop channel = beginPlainLoop(e, upTo(w->channels));
  from = advance(e, from, times(e, channel.index, strides[3]));
  to = advance(e, to, times(e, channel.index, paddedSize(&w->x)));
  pad(e, product, to, w->x.before);
  to = displaced(to, w->x.before);
  for (Pieces p = pieces(w->x.size, stagedLanes(e, to)); nextPiece(e, &p);) {
    MlirValue value = load(e, advance(e, from, p.start), (int)p.size);
    store(e, advance(e, to, p.start), value);
  }
  pad(e, product, displaced(to, w->x.size), w->x.after);
  endPlainLoop(e, &channel);
}

static void copyRow(Emitter *e, const Product *product, Index row, Address to) {
  const Window *w = &product->window;
  int64_t strides[4];
  if (isPlanar(product, strides)) {
    copyPlanes(e, product, row, strides, to);
    return;
  }
  int64_t length = w->x.size * w->channels, left = w->x.before * w->channels;
  int64_t run = programRun(&product->input, length);
  Index first = times(e, row, length / run);
  pad(e, product, to, left);
  copyRuns(e, product, (Range){first, shifted(first, length / run)}, run, displaced(to, left));
  pad(e, product, displaced(to, left + length), w->x.after * w->channels);
}

static void stageRow(Emitter *e, const Product *product, Index padded, Address to) {
  const Window *w = &product->window;
  int64_t height = paddedSize(&w->y);
  if (height == w->y.size) {
    copyRow(e, product, padded, to);
    return;
  }
  Index y = shifted(modulo(e, padded, height), -w->y.before);
  MlirValue position = indexValue(e, y);
  Loop branch =
      beginIf(e, compareInts(e, IntBelowUnsigned, position, indexValue(e, fixed(w->y.size))));
  copyRow(e, product, plus(e, times(e, quotient(e, padded, height), w->y.size), y), to);
  beginElse(e, &branch);
  pad(e, product, to, paddedSize(&w->x) * w->channels);
  endPlainLoop(e, &branch);
}

Address stageRows(Emitter *e, const Product *product, Address room, Range pixels) {
  const Window *w = &product->window;
  Layout firstRow = stridedLayout(w->batch, paddedSize(&w->y));
  appendDigit(&firstRow, w->y.outputs, w->y.stride);
  appendDigit(&firstRow, w->x.outputs, 0);
  Range rows;
  rows.begin = emitOffset(e, &firstRow, pixels.begin);
  rows.end = shifted(emitOffset(e, &firstRow, shifted(pixels.end, -1)), spanOf(&w->y));
  int64_t rowLength = paddedSize(&w->x) * w->channels;
  Address origin = advance(e, room, times(e, rows.begin, -rowLength));
  Loop row = beginPlainLoop(e, rows);
  stageRow(e, product, row.index, advance(e, origin, times(e, row.index, rowLength)));
  endPlainLoop(e, &row);
  return origin;
}
