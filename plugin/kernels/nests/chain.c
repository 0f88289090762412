// A depthwise convolution or a pool, row by row, with the convolutions before and after it.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/nests/channelwise.h"
#include "plugin/kernels/nests/product.h"

// Makes one row of a tensor land at `room`.
static void bindRow(Emitter *e, const View *tensor, Index row, Size length, Address room) {
  bindView(e, tensor, pointerTo(e, advance(e, room, times(e, row, sizeMul(length, -1)))));
}

// Computes the input rows that this output row needs and the one before it did not.
static void feedRing(Emitter *e, const ProductSchedule *before, const ChannelwiseSchedule *middle,
                     Index row, Index done) {
  const Axis *axis = &middle->op.window.y;
  const View *tensor = &before->product.tail.output;
  int64_t span = spanOf(axis);
  Size length = sizeMul(middle->op.window.x.size, middle->op.window.channels);
  Address ring = scratch(e, tensor->buffer->element, sizeMul(length, span));
  Index y = modulo(e, row, axis->outputs), image = quotient(e, row, axis->outputs);
  Index top = shifted(times(e, y, axis->stride), -axis->before);
  Index kept = times(e, least(e, least(e, y, done), fixed(1)), larger(0, span - axis->stride));
  Range fresh;
  fresh.begin = greatest(e, plus(e, top, kept), fixed(0));
  fresh.end = least(e, shifted(top, span), fixed(axis->size));
  Loop loop = beginPlainLoop(e, fresh);
  Index number = plus(e, times(e, image, axis->size), loop.index);
  bindRow(e, tensor, number, length,
          advance(e, ring, times(e, modulo(e, loop.index, span), length)));
  emitMatrix(e, before, number);
  endPlainLoop(e, &loop);
  bindView(e, tensor, pointerTo(e, ring));
}

void emitChain(Emitter *e, const Schedule *schedule) {
  const ChainSchedule *s = &schedule->chain;
  const Channelwise *middle = &s->middle.op;
  const Window *w = &middle->window;
  Range rows = ownShare(e, sizeMul(w->batch, w->y.outputs));
  Loop row = beginPlainLoop(e, rows);
  if (s->before)
    feedRing(e, s->before, &s->middle, row.index, minus(e, row.index, rows.begin));
  if (s->after) {
    const View *tensor = &middle->tail.output;
    Size length = sizeMul(w->x.outputs, columnsOf(middle));
    bindRow(e, tensor, row.index, length, scratch(e, tensor->buffer->element, length));
  }
  emitChannelwiseRow(e, &s->middle, row.index);
  if (s->after)
    emitMatrix(e, s->after, row.index);
  endPlainLoop(e, &row);
}
