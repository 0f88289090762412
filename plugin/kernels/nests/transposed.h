// A transposed convolution as ordinary ones. The outputs at one remainder modulo the stride, a
// phase, meet only every stride-th tap, so nothing is multiplied by an inserted zero.
#ifndef TENSORMORPH_KERNELS_TRANSPOSED_H
#define TENSORMORPH_KERNELS_TRANSPOSED_H

#include "plugin/kernels/nests/product.h"

// In these windows `before` is the op's out_pad, which may be negative.
bool splitsIntoPhases(const Window *window);

// The weights are the op's own: [columns][taps][taps][channels].
void emitTransposed(const Site *site, const Product *product, const Tail *tail);

#endif
