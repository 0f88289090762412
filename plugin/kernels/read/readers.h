// The readers that ops.def names. Each fills in a node's parameters from its op, or returns false
// to leave the op to stock lowering. The node has its type and its inputs already.
#ifndef TENSORMORPH_KERNELS_READ_READERS_H
#define TENSORMORPH_KERNELS_READ_READERS_H

#include "plugin/kernels/infer/infer.h"
#include "plugin/kernels/ir/graph.h"

typedef struct {
  Arena *arena;
  Constants *constants;
  const Shapes *shapes;
  MlirOperation op;
  struct State *state;
  bool relaxed; // floats may round otherwise than the ops do
} Reading;

typedef bool Reader(const Reading *r, Node *node);

Reader readUniform, readMul, readExtremum, readClamp, readNegate, readComparison, readCast,
    readShift, readPow, readRescale, readTable, readBitcast;
Reader readConvolution, readConv3d, readTransposed, readMatmul, readDepthwise, readPool,
    readReduction, readResize;
Reader readReshape, readTranspose, readReverse, readSlice, readTile, readConcat, readPad,
    readExtraction, readInsertion, readRotation;
Reader readGather, readScatter, readCalledScatter, readSort, readArgmax;
Reader readSplat, readCounting, readCell, readWrite;

// The node of any value, as an input of the op. Null for a type that we do not read.
Node *inputNode(const Reading *r, MlirValue value);

// All of a cell, which has the node's type.
View cellView(const Reading *r, MlirValue memref, const Node *node);

// An op may take several nodes. These add one before its own.
Node *addStep(const Reading *r, const Node *node, Node *const *inputs, int count);
Node *viewStep(const Reading *r, OpKind kind, Node *input, const Dims *shape,
               const Movement *movement);
Node *reshapeStep(const Reading *r, Node *input, const Dims *shape);
Node *uniformStep(const Reading *r, Element element, double value);

// Gives an input the shape that it will have when the code runs, or that it then `stretches` to.
// False if it cannot have it.
bool conformInput(const Reading *r, Node *node, int input, const Dims *shape, bool stretches);

static inline bool isInteger(Element element) {
  return element != ElementBool && !isFloat(element);
}

static inline bool hasConstant(const Node *node, int input) {
  return node->inputs[input] && node->inputs[input]->role == RoleConstant;
}

// The first element of a constant input, such as a zero point.
static inline double scalarInput(const Node *node, int input) {
  return constantAt(&node->inputs[input]->view, 0);
}

static inline bool ignoresNan(const Reading *r) { return opEnumIs(r->op, "nan_mode", "IGNORE"); }

#endif
