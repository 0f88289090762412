#include "plugin/kernels/nests/stage.h"

#include "plugin/kernels/nests/dot.h"
#include "plugin/kernels/nests/narrow.h"

static int stagedLanes(const Emitter *e, Address to) {
  return e->settings->target->lanes * 4 / elementBytes(to.element);
}

static MlirValue asFactors(Emitter *e, const ProductSchedule *s, MlirValue value) {
  Element factor = s->microkernel->factor;
  if (isFloat(factor))
    return asFloatFactors(e, s->microkernel, value);
  return withInteger(e, "arith.subi", resizeInteger(e, value, factor), s->factorZero);
}

static void pad(Emitter *e, const ProductSchedule *s, Address to, Size count) {
  for (Pieces p = pieces(count, stagedLanes(e, to)); nextPiece(e, &p);)
    store(e, advance(e, to, p.start), splat(e, to.element, (int)p.size, (double)paddingOf(s)));
}

// Stages consecutive elements, as runs of the length that suits the input's views.
static void copyRuns(Emitter *e, const ProductSchedule *s, Range runs, Size run, Address to) {
  const View *plain = plainView(&s->product.input);
  bool contiguous = plain && isContiguous(&plain->layout);
  int lanes = e->settings->target->lanes;
  Loop loop = beginPlainLoop(e, runs);
  to = advance(e, to, times(e, minus(e, loop.index, runs.begin), run));
  for (Pieces p = pieces(run, contiguous ? smaller(stagedLanes(e, to), MaxLanes) : lanes);
       nextPiece(e, &p);) {
    MlirValue value =
        evaluateInput(e, &s->product.input, (Position){loop.index, p.start, run, (int)p.size});
    store(e, advance(e, to, p.start), asFactors(e, s, value));
  }
  endPlainLoop(e, &loop);
}

static void copyPlanes(Emitter *e, const ProductSchedule *s, Index row, Address to) {
  const Window *w = &s->product.window;
  const Size *strides = s->planeStrides;
  Layout rows = stridedLayout(w->batch, strides[0]);
  appendDigit(&rows, w->y.size, strides[1]);
  Address from =
      advance(e, viewAddress(e, plainView(&s->product.input)), emitOffset(e, &rows, row));
  Loop channel = beginPlainLoop(e, upTo(w->channels));
  from = advance(e, from, times(e, channel.index, strides[3]));
  to = advance(e, to, times(e, channel.index, paddedSize(&w->x)));
  pad(e, s, to, sized(w->x.before));
  to = displaced(to, w->x.before);
  Layout dense = stridedLayout(w->x.size, 1);
  for (Pieces p = pieces(w->x.size, stagedLanes(e, to)); nextPiece(e, &p);) {
    MlirValue value =
        loadAt(e, from, &dense, (Position){fixed(0), p.start, w->x.size, (int)p.size});
    store(e, advance(e, to, p.start), value);
  }
  pad(e, s, displaced(to, w->x.size), sized(w->x.after));
  endPlainLoop(e, &channel);
}

static void quantizeRow(Emitter *e, const ProductSchedule *s, Index row, Address to) {
  const Window *w = &s->product.window;
  Size blocks = sizeMul(w->x.size, sizeDiv(w->channels, ScaleBlock));
  Loop block = beginPlainLoop(e, upTo(blocks));
  quantizeBlock(e, &s->product.input, plus(e, times(e, row, blocks), block.index),
                advance(e, to, times(e, block.index, stagedBlockElements(s))));
  endPlainLoop(e, &block);
}

static void copyPixels(Emitter *e, const ProductSchedule *s, Index row, Address to) {
  const Window *w = &s->product.window;
  Size pixel = stagedPixelElements(s, w), gap = sizeSub(pixel, w->channels);
  Size parts = sameSize(gap, 0) ? sized(1) : w->x.size;
  Size length = sameSize(gap, 0) ? sizeMul(w->x.size, w->channels) : w->channels;
  Size run = programRun(&s->product.input, length), runs = sizeDiv(length, run);
  Loop part = beginPlainLoop(e, upTo(parts));
  Index first = times(e, plus(e, times(e, row, parts), part.index), runs);
  to = advance(e, to, times(e, part.index, pixel));
  copyRuns(e, s, (Range){first, shifted(first, runs)}, run, to);
  pad(e, s, displaced(to, length), gap);
  endPlainLoop(e, &part);
}

static void copyRow(Emitter *e, const ProductSchedule *s, Index row, Address to) {
  const Window *w = &s->product.window;
  if (s->staging == StagedPlanes) {
    copyPlanes(e, s, row, to);
    return;
  }
  Size pixel = stagedPixelElements(s, w), left = sizeMul(pixel, w->x.before);
  pad(e, s, to, left);
  to = displaced(to, left);
  (s->quantizesInput ? quantizeRow : copyPixels)(e, s, row, to);
  pad(e, s, displaced(to, sizeMul(pixel, w->x.size)), sizeMul(pixel, w->x.after));
}

static void stageRow(Emitter *e, const ProductSchedule *s, Index padded, Address to) {
  const Window *w = &s->product.window;
  Size height = paddedSize(&w->y);
  if (sameSize(height, w->y.size)) {
    copyRow(e, s, padded, to);
    return;
  }
  Index y = shifted(modulo(e, padded, height), -w->y.before);
  MlirValue position = indexValue(e, y);
  Loop branch =
      beginIf(e, compareInts(e, IntBelowUnsigned, position, indexValue(e, fixed(w->y.size))));
  copyRow(e, s, plus(e, times(e, quotient(e, padded, height), w->y.size), y), to);
  beginElse(e, &branch);
  pad(e, s, to, sizeMul(paddedSize(&w->x), stagedPixelElements(s, w)));
  endPlainLoop(e, &branch);
}

Address stageRows(Emitter *e, const ProductSchedule *s, Range pixels) {
  Address room = scratch(e, s->microkernel->factor, s->stagedElements);
  const Window *w = &s->product.window;
  Layout firstRow = stridedLayout(w->batch, paddedSize(&w->y));
  appendDigit(&firstRow, w->y.outputs, w->y.stride);
  appendDigit(&firstRow, w->x.outputs, 0);
  Range rows;
  rows.begin = emitOffset(e, &firstRow, pixels.begin);
  rows.end = shifted(emitOffset(e, &firstRow, shifted(pixels.end, -1)), spanOf(&w->y));
  Size rowLength = sizeMul(paddedSize(&w->x), stagedPixelElements(s, w));
  Address origin = advance(e, room, times(e, rows.begin, sizeMul(rowLength, -1)));
  Loop row = beginPlainLoop(e, rows);
  stageRow(e, s, row.index, advance(e, origin, times(e, row.index, rowLength)));
  endPlainLoop(e, &row);
  return origin;
}
