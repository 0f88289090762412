// A transposed convolution as ordinary ones. The outputs at one remainder modulo the stride, a
// phase, meet only every stride-th tap, so nothing is multiplied by an inserted zero.
#ifndef TENSORMORPH_KERNELS_FUSE_PHASES_H
#define TENSORMORPH_KERNELS_FUSE_PHASES_H

#include "plugin/kernels/ir/kernel.h"

// The weights are the op's own: [columns][taps][taps][channels].
void addPhases(Sequence *sequence, const Product *product);

#endif
