// The read step: TOSA ops become nodes. It leaves the IR as it is.
#ifndef TENSORMORPH_KERNELS_READ_READ_H
#define TENSORMORPH_KERNELS_READ_READ_H

#include "plugin/ir/op.h"
#include "plugin/kernels/ir/graph.h"

typedef struct {
  NodeList nodes;   // the ops that we lower, in order. Their other inputs are nodes too
  ValueList values; // what the nodes' origins count
} Graph;

Graph readGraph(Constants *constants, const OpList *ops);

#endif
