// The points of Winograd's F(m x m, 3 x 3), for m = 2 and 4.
//
// Its transforms evaluate and interpolate polynomials at zero, infinity and m / 2 pairs of points
// +p, -p, in that order: zero first, infinity last. A pair shares its even and odd sums.
#ifndef TENSORMORPH_PACKING_TOOMCOOK_H
#define TENSORMORPH_PACKING_TOOMCOOK_H

#include <stdbool.h>

enum { MaxOutputs = 4, MaxPoints = MaxOutputs + 2 };

static inline int patchPoints(int outputs) { return (outputs + 2) * (outputs + 2); }

typedef struct {
  int outputs;
  bool integers;
} Points;

// In floats, 5/8 and 3/2 lose several times less precision than the usual 1 and 2.
static inline double pairPoint(Points points, int pair) {
  if (points.outputs == 2 || points.integers)
    return pair + 1;
  return pair == 0 ? 0.625 : 1.5;
}

static inline double finitePoint(Points points, int index) {
  if (index == 0)
    return 0;
  return pairPoint(points, (index - 1) / 2) * (index % 2 ? 1 : -1);
}

// A filter's value at a finite point is divided by this.
static inline double pointScale(Points points, int index) {
  double scale = 1;
  for (int other = 0; other <= points.outputs; other++)
    scale *= other == index ? 1 : finitePoint(points, index) - finitePoint(points, other);
  return scale;
}

// Integer filters are multiplied by this along each axis, to stay whole. The sums wrap around, and
// still give the exact result as long as its product with the square of this fits 32 bits but for
// the odd factors.
static inline int filterGain(Points points) {
  if (!points.integers)
    return 1;
  return points.outputs == 2 ? 2 : 24;
}

// The part of that gain which the point at infinity gets with the outputs, so that it fits i16.
static inline int lateGain(Points points) { return points.integers && points.outputs > 2 ? 2 : 1; }

// The powers of two in the gain of both axes.
static inline int gainBits(Points points) { return 2 * __builtin_ctz(filterGain(points)); }

#endif
