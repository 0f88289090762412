// Views, casts and the arithmetic that dequantizes, when they work on constants. These become
// recipes, so that a weight is converted when it is packed and not on every call.
#ifndef TENSORMORPH_KERNELS_READ_FOLD_H
#define TENSORMORPH_KERNELS_READ_FOLD_H

#include "plugin/kernels/ir/graph.h"

// Start with the constants.
typedef struct {
  Constants *constants;
  PointerMap scaled; // the forms of weights that have met arithmetic, to positions in `results`
  LIST_OF(const Buffer *) results;
} Folder;

// Makes the node a constant without inputs if it can.
void foldNode(Folder *folder, Node *node);

#endif
