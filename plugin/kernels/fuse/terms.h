// Turns the members of a kernel into its program.
#ifndef TENSORMORPH_KERNELS_FUSE_TERMS_H
#define TENSORMORPH_KERNELS_FUSE_TERMS_H

#include "plugin/kernels/ir/graph.h"
#include "plugin/kernels/ir/kernel.h"

// An operand that cannot be broadcast where it lies is copied first.
Program programOf(Sequence *sequence, const Node *root);

#endif
