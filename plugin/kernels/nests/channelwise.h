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

void emitChannelwise(const Site *site, const Channelwise *op, const Tail *tail);

#endif
