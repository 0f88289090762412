// Decides which ops share a kernel.
#ifndef TENSORMORPH_KERNELS_FUSE_GROUP_H
#define TENSORMORPH_KERNELS_FUSE_GROUP_H

#include "plugin/kernels/ir/graph.h"
#include "plugin/kernels/target/costs.h"

void groupNodes(Arena *arena, const Costs *costs, const NodeList *nodes);

// The root whose nest comes before this one in a chain, or null.
static inline Node *chainedProducer(const Node *nest) {
  Node *first = nest->inputs[NestInput];
  return first->deferred && first->core ? first : NULL;
}

#endif
