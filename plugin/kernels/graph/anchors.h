// Reads the TOSA ops that have loop nests of their own, and hands them to their emitters.
#ifndef TENSORMORPH_KERNELS_ANCHORS_H
#define TENSORMORPH_KERNELS_ANCHORS_H

#include "plugin/kernels/emit/program.h"

bool takesAnchor(const Node *node);

// An anchor with its first operand, and what follows it. Its other operands have views.
typedef struct {
  const Node *anchor;
  Program input;
  Tail tail;
} Link;

enum { MostLinks = 3 };

// Whether two anchors should share a kernel, if only elementwise ops lie between them, the last of
// which gives `between`. `firstIsFed` says that the first already shares one with its producer.
bool shouldChain(const Node *first, const Node *between, const Node *second, bool firstIsFed);

// One anchor, or a chain of them in order.
void lowerAnchors(const Site *site, const Link *links, int count);

#endif
