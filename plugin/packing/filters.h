// The transform of a 3x3 filter in Winograd's algorithm.
#ifndef TENSORMORPH_PACKING_FILTERS_H
#define TENSORMORPH_PACKING_FILTERS_H

#include "plugin/packing/toomcook.h"

typedef struct {
  int outputs;
  double g[MaxPoints][3];
} FilterTransform;

FilterTransform filterTransform(Points points);

// From 3 x 3 taps to (m + 2) x (m + 2), both in row-major order.
void transformFilter(const FilterTransform *transform, const double *taps, double *points);

#endif
