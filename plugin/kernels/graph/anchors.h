// Reads the TOSA ops that have loop nests of their own, and hands them to their emitters.
#ifndef TENSORMORPH_KERNELS_ANCHORS_H
#define TENSORMORPH_KERNELS_ANCHORS_H

#include "plugin/kernels/emit/program.h"

bool takesAnchor(const Node *node);

// `input` gives the first operand; the others have views.
void lowerAnchor(const Site *site, const Node *node, const Program *input, const Tail *tail);

#endif
