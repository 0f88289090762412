// Windows that keep channels apart: depthwise convolution and pooling.
#ifndef TENSORMORPH_KERNELS_CHANNELWISE_H
#define TENSORMORPH_KERNELS_CHANNELWISE_H

#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/nests/window.h"

typedef enum { Depthwise, MaxPool, AveragePool } ChannelwiseKind;

typedef struct {
  ChannelwiseKind kind;
  Window window;
  int64_t multiplier; // output channels for each input channel
  Program input;
  View weights, bias; // [taps][output channels], and broadcast to the whole result
  int64_t inputZero, weightZero, outputZero;
  bool ignoreNan;
} Channelwise;

// Integer products are summed as floats, which is exact for this many taps.
enum { MostIntegerTaps = 256 };

typedef struct {
  Channelwise op;
  const Tail *tail;
  View input;
  int64_t strides[4], columns;
  Layout channelOffsets;
  bool unrolled; // otherwise a tile is one pixel, with a loop over the taps of a row
  int64_t tileWidth;
  bool
      ring; // the input view holds only the rows under one window, each at its number modulo theirs
} ChannelwisePlan;

ChannelwisePlan planChannelwise(const Site *site, const Channelwise *op, const Tail *tail);
KernelInfo describeChannelwise(const ChannelwisePlan *plan);

// Within a kernel: one row of the output images, counted through the batch.
void emitChannelwiseRow(Emitter *e, const ChannelwisePlan *plan, Index number);

#endif
