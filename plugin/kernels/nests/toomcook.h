// The transforms of inputs and outputs in Winograd's algorithm.
#ifndef TENSORMORPH_KERNELS_NESTS_TOOMCOOK_H
#define TENSORMORPH_KERNELS_NESTS_TOOMCOOK_H

#include "plugin/kernels/emit/vector.h"
#include "plugin/packing/toomcook.h"

// In place, on a square with MaxPoints values a row: (m + 2) x (m + 2) inputs to as many points,
// and as many points to m x m outputs.
void transformInputs(Emitter *e, int outputs, MlirValue square[MaxPoints][MaxPoints]);
void transformOutputs(Emitter *e, int outputs, MlirValue square[MaxPoints][MaxPoints]);

// One of a line's three taps is the sum of two of its points, each times a factor.
typedef struct {
  Index points[2];
  MlirValue factors[2]; // of one lane
} Recovery;

Recovery recoverTap(Emitter *e, int outputs, Index tap);

#endif
