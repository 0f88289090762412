// A mask that spreads a row and a column out over all the scores would take quadratic memory. Its
// nodes get programs instead of views, and attention evaluates them as a part of its own.
#ifndef TENSORMORPH_KERNELS_FUSE_MASKS_H
#define TENSORMORPH_KERNELS_FUSE_MASKS_H

#include "plugin/kernels/ir/graph.h"

// Sets compactTerms, after that of its inputs.
void measureCompactness(Node *node);

// Once its users have been grouped.
static inline bool isInlined(const Node *node) {
  return node->compactTerms > 0 && !node->needsView && !node->exported && !node->root;
}

// Whether the node can take programs as its inputs.
bool takesPrograms(const Node *node);

#endif
