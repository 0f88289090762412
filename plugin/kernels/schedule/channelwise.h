// A tile is some neighbouring pixels of one output row, by some vectors of channels. It loads each
// input once for all the taps that meet it. Taps in the padding are skipped: rows by the bounds of
// a loop, columns by tiles made for the left and right edge. The edges of a variable width share
// one tile, which checks each column when it runs.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_CHANNELWISE_H
#define TENSORMORPH_KERNELS_SCHEDULE_CHANNELWISE_H

#include "plugin/kernels/ir/kernel.h"

enum { ChannelwiseSums = 8, MostUnrolledTaps = 11 };

typedef struct {
  Channelwise op;        // with constant weights as floats, less their zero point
  Layout channelOffsets; // of each output channel's input
  bool unrolled;         // otherwise a tile is one pixel, with a loop over the taps of a row
  int64_t tileWidth;
  Size firstInner, endInner; // the tiles that share one loop
  bool ring; // the input holds only the rows under one window, each at its number modulo theirs
} ChannelwiseSchedule;

ChannelwiseSchedule scheduleChannelwise(Constants *constants, const Channelwise *op, bool ring);

#endif
