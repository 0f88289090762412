// The points of Winograd's F(m x m, 3 x 3), for m = 2 and 4.
//
// Its transforms evaluate and interpolate polynomials at zero, infinity and m / 2 pairs of points
// +p, -p, in that order: zero first, infinity last. A pair shares its even and odd sums.
#ifndef TENSORMORPH_KERNELS_IR_TOOMCOOK_H
#define TENSORMORPH_KERNELS_IR_TOOMCOOK_H

enum { MaxOutputs = 4, MaxPoints = MaxOutputs + 2 };

static inline int patchPoints(int outputs) { return (outputs + 2) * (outputs + 2); }

// 5/8 and 3/2 lose several times less precision than the usual 1 and 2.
static inline double pairPoint(int outputs, int pair) {
  if (outputs == 2)
    return 1;
  return pair == 0 ? 0.625 : 1.5;
}

static inline double finitePoint(int outputs, int index) {
  if (index == 0)
    return 0;
  return pairPoint(outputs, (index - 1) / 2) * (index % 2 ? 1 : -1);
}

// A filter's value at a finite point is divided by this.
static inline double pointScale(int outputs, int index) {
  double scale = 1;
  for (int other = 0; other <= outputs; other++)
    scale *= other == index ? 1 : finitePoint(outputs, index) - finitePoint(outputs, other);
  return scale;
}

#endif
