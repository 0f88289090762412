// Reductions along one axis, with the elementwise work before and after them.
#ifndef TENSORMORPH_KERNELS_REDUCE_H
#define TENSORMORPH_KERNELS_REDUCE_H

#include "plugin/kernels/emit/program.h"

typedef enum { ReduceSum, ReduceProduct, ReduceMax, ReduceMin } ReductionKind;

// The input is read as [outer][length][inner].
typedef struct {
  ReductionKind kind;
  int64_t outer, length, inner;
  Program input;
  bool ignoreNan;
} Reduction;

void emitReduction(const Site *site, const Reduction *reduction, const Tail *tail);

#endif
