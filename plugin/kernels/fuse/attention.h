// Attention as one kernel, after those that find how far each row's mask lets it reach.
#ifndef TENSORMORPH_KERNELS_FUSE_ATTENTION_H
#define TENSORMORPH_KERNELS_FUSE_ATTENTION_H

#include "plugin/kernels/fuse/links.h"

// The product that gives the scores may be null.
void addAttention(Sequence *sequence, const Link *product, const Link *link);

#endif
