// The readers that ops.def names. Each fills in a node's parameters from its op, or returns false
// to leave the op to stock lowering. The node has its type and its inputs already.
#ifndef TENSORMORPH_KERNELS_READ_READERS_H
#define TENSORMORPH_KERNELS_READ_READERS_H

#include "plugin/ir/op.h"
#include "plugin/kernels/ir/graph.h"

typedef struct {
  Arena *arena;
  MlirOperation op;
} Reading;

typedef bool Reader(const Reading *r, Node *node);

Reader readUniform, readMul, readExtremum, readClamp, readNegate, readComparison, readCast,
    readShift, readPow, readRescale;
Reader readConvolution, readTransposed, readMatmul, readDepthwise, readPool, readReduction,
    readResize;
Reader readReshape, readTranspose, readReverse, readSlice, readTile, readConcat, readPad;

static inline bool hasConstant(const Node *node, int input) {
  return node->inputs[input] && node->inputs[input]->role == RoleConstant;
}

// The first element of a constant input, such as a zero point.
static inline double scalarInput(const Node *node, int input) {
  return constantAt(&node->inputs[input]->view, 0);
}

static inline bool ignoresNan(const Reading *r) { return opEnumIs(r->op, "nan_mode", "IGNORE"); }

#endif
