// Turns nodes with loop nests into kernels.
#ifndef TENSORMORPH_KERNELS_FUSE_LINKS_H
#define TENSORMORPH_KERNELS_FUSE_LINKS_H

#include "plugin/kernels/ir/graph.h"
#include "plugin/kernels/ir/kernel.h"

// A nest with its first operand, and what follows it. Its other operands have views.
typedef struct {
  const Node *node;
  Program input;
  Tail tail;
} Link;

enum { MostLinks = 3 };

// One nest, or a chain of them in order.
void addLinks(Sequence *sequence, const Link *links, int count);

#endif
