// Scatters, inserted slices and writes to cells. They work in place if nothing else can tell.
#ifndef TENSORMORPH_KERNELS_FUSE_UPDATES_H
#define TENSORMORPH_KERNELS_FUSE_UPDATES_H

#include "plugin/kernels/ir/graph.h"
#include "plugin/kernels/ir/kernel.h"

// Whether the only user of the node may change its elements.
static inline bool mayOverwrite(const Node *node) {
  return node->fleeting && node->uses == 1 && !node->exported && !isRepeated(&node->view);
}

void addUpdate(Sequence *sequence, Node *node);

// Neighbouring writes act at once, so that cells can swap their contents.
void addWrites(Sequence *sequence, Node *const *writes, int count);

#endif
