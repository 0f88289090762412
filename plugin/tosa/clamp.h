// The bounds of a clamp.
#ifndef TENSORMORPH_TOSA_CLAMP_H
#define TENSORMORPH_TOSA_CLAMP_H

#include <stdbool.h>

typedef struct {
  double min, max;
  bool ignoreNan; // a NaN becomes `min`
} Clamp;

double applyClamp(const Clamp *clamp, double value);
bool clampsEqual(const Clamp *a, const Clamp *b);

#endif
