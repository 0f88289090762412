// Windows that keep channels apart: depthwise convolution and pooling.
#ifndef TENSORMORPH_KERNELS_NESTS_CHANNELWISE_H
#define TENSORMORPH_KERNELS_NESTS_CHANNELWISE_H

#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/schedule/channelwise.h"

// One row of the output images, counted through the batch.
void emitChannelwiseRow(Emitter *e, const ChannelwiseSchedule *s, Index number);

#endif
