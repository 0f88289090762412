// The read step: TOSA ops become nodes. It leaves the IR as it is.
#ifndef TENSORMORPH_KERNELS_READ_READ_H
#define TENSORMORPH_KERNELS_READ_READ_H

#include "plugin/kernels/infer/infer.h"
#include "plugin/kernels/ir/graph.h"

// On a builtin.unrealized_conversion_cast that stands for an access to a cell, which is a memref.
// With one operand it gives the cell's contents, and with two it writes the first into the second.
// The attribute is true if the contents are not needed again.
#define CELL_ATTRIBUTE "tensormorph.cell"

typedef struct {
  NodeList nodes;   // in order. Their other inputs are nodes too
  OpList ops;       // that they replace
  ValueList values; // what the nodes' origins count
} Graph;

// Whether kernels can take the tensor.
bool hasKernelType(const Shapes *shapes, MlirValue value);

Graph readGraph(Constants *constants, const Shapes *shapes, const OpList *ops, bool relaxed);

#endif
