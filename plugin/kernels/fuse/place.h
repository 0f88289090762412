// Lets kernels write their results where they are needed, so that nothing is copied afterwards.
#ifndef TENSORMORPH_KERNELS_FUSE_PLACE_H
#define TENSORMORPH_KERNELS_FUSE_PLACE_H

#include "plugin/kernels/ir/graph.h"

// Decides which results go straight into a returned tensor, a concat or a pad.
void placeNodes(Arena *arena, const NodeList *nodes);

// The part of a concat's or pad's view that one of its inputs fills.
View joinedPart(const Node *join, int input);

// A dense view of a new buffer of the node's type.
View ownBuffer(Arena *arena, const Node *node);

#endif
