// The transforms of Winograd's F(m x m, 3 x 3), for m = 2 and 4.
//
// They evaluate and interpolate polynomials at zero, infinity and m / 2 pairs of points +p, -p,
// in that order: zero first, infinity last. A pair shares its even and odd sums.
#ifndef TENSORMORPH_KERNELS_TOOMCOOK_H
#define TENSORMORPH_KERNELS_TOOMCOOK_H

#include "plugin/kernels/emit/vector.h"

enum { MaxOutputs = 4, MaxPoints = MaxOutputs + 2 };

// From 3 x 3 taps to (m + 2) x (m + 2), both in row-major order.
void transformFilter(int outputs, const double *taps, double *points);

// In place, on a square with MaxPoints values a row: (m + 2) x (m + 2) inputs to as many points,
// and as many points to m x m outputs.
void transformInputs(Emitter *e, int outputs, MlirValue square[MaxPoints][MaxPoints]);
void transformOutputs(Emitter *e, int outputs, MlirValue square[MaxPoints][MaxPoints]);

#endif
