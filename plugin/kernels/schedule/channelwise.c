#include "plugin/kernels/schedule/channelwise.h"

#include "plugin/kernels/schedule/cut.h"
#include <float.h>

// Each has code of its own.
enum { MostEdgeTiles = 6 };

// The tiles that are whole and need no padding.
static void findInnerTiles(ChannelwiseSchedule *s) {
  const Axis *x = &s->op.window.x;
  Size inner = sizeAdd(sizeDiv(sizeAdd(x->size, x->before - spanOf(x)), x->stride), 1);
  s->firstInner = sizeMin(ceilDivide(ceilDivide(x->before, x->stride), s->tileWidth),
                          sizeCeil(x->outputs, s->tileWidth));
  s->endInner = sizeMax(s->firstInner, sizeDiv(inner, s->tileWidth));
}

// A tile that checks its columns takes zeros for the padding, which an infinite weight would show.
static bool hasFewEdges(const ChannelwiseSchedule *s) {
  const Channelwise *op = &s->op;
  Size edges =
      sizeAdd(sizeCeil(op->window.x.outputs, s->tileWidth), sizeSub(s->firstInner, s->endInner));
  if (isKnown(op->window.x.size))
    return known(edges) <= MostEdgeTiles;
  return op->kind != OpDepthwiseConv2d ||
         (isConstant(&op->weights) && staysWithin(&op->weights, FLT_MAX));
}

static void chooseTiles(ChannelwiseSchedule *s) {
  const Axis *x = &s->op.window.x;
  Size usual = sized(isKnown(x->outputs) ? known(x->outputs)
                                         : larger(typical(x->outputs), ChannelwiseSums - 1));
  // Pixels share loads only if their windows overlap. Otherwise memory is best read in order.
  s->tileWidth = spanOf(x) > x->stride ? cutEvenly(usual, ChannelwiseSums).width : 1;
  findInnerTiles(s);
  s->unrolled = x->taps <= MostUnrolledTaps && hasFewEdges(s);
  if (!s->unrolled) {
    s->tileWidth = 1;
    s->firstInner = sized(0);
    s->endInner = x->outputs;
  }
}

ChannelwiseSchedule scheduleChannelwise(Constants *constants, const Channelwise *op, bool ring) {
  ChannelwiseSchedule s = {
      .op = *op, .channelOffsets = stridedLayout(op->window.channels, 1), .ring = ring};
  appendDigit(&s.channelOffsets, op->multiplier, 0);
  if (op->kind == OpDepthwiseConv2d && isConstant(&op->weights)) {
    Recipe centred = {RecipeCopy, .source = op->weights, .zero = op->weightZero};
    s.op.weights =
        constantFrom(constants, &centred, ElementF32, known(layoutSize(&op->weights.layout)));
  }
  chooseTiles(&s);
  return s;
}
