#include "plugin/kernels/schedule/channelwise.h"

#include "plugin/kernels/schedule/cut.h"

// Each has code of its own.
enum { MostEdgeTiles = 6 };

// The tiles that are whole and need no padding.
static void innerTiles(const Axis *x, int64_t width, int64_t *begin, int64_t *end) {
  int64_t reach = x->before + x->size - spanOf(x);
  *begin =
      smaller(ceilDivide(ceilDivide(x->before, x->stride), width), ceilDivide(x->outputs, width));
  *end = larger(*begin, reach < 0 ? 0 : ((reach / x->stride) + 1) / width);
}

static void chooseTiles(ChannelwiseSchedule *s) {
  const Axis *x = &s->op.window.x;
  // Pixels share loads only if their windows overlap. Otherwise memory is best read in order.
  s->tileWidth = spanOf(x) > x->stride ? cutEvenly(x->outputs, ChannelwiseSums).width : 1;
  innerTiles(x, s->tileWidth, &s->firstInner, &s->endInner);
  int64_t edgeTiles = ceilDivide(x->outputs, s->tileWidth) - (s->endInner - s->firstInner);
  s->unrolled = x->taps <= MostUnrolledTaps && edgeTiles <= MostEdgeTiles;
  if (!s->unrolled) {
    s->tileWidth = 1;
    s->firstInner = 0;
    s->endInner = x->outputs;
  }
}

ChannelwiseSchedule scheduleChannelwise(Constants *constants, const Channelwise *op, bool ring) {
  ChannelwiseSchedule s = {
      .op = *op, .channelOffsets = stridedLayout(op->window.channels, 1), .ring = ring};
  appendDigit(&s.channelOffsets, op->multiplier, 0);
  if (op->kind == OpDepthwiseConv2d && isConstant(&op->weights)) {
    Recipe centred = {RecipeCopy, .source = op->weights, .zero = op->weightZero};
    s.op.weights = constantFrom(constants, &centred, ElementF32, layoutSize(&op->weights.layout));
  }
  chooseTiles(&s);
  return s;
}
