// TOSA's elementwise ops on vectors.
#ifndef TENSORMORPH_KERNELS_ELEMENTWISE_H
#define TENSORMORPH_KERNELS_ELEMENTWISE_H

#include "plugin/kernels/emit/vector.h"
#include "plugin/kernels/graph/graph.h"

enum { MaxArity = 3 };

bool takesElementwise(const Node *node);

// How many leading operands differ from element to element.
int arityOf(const Node *node);

MlirValue emitElementwise(Emitter *e, const Node *node, const MlirValue *operands);

#endif
