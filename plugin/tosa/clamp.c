#include "plugin/tosa/clamp.h"

#include <math.h>

double applyClamp(const Clamp *clamp, double value) {
  if (value < clamp->min || (isnan(value) && clamp->ignoreNan))
    return clamp->min;
  return value > clamp->max ? clamp->max : value;
}

bool clampsEqual(const Clamp *a, const Clamp *b) {
  return a->min == b->min && a->max == b->max && a->ignoreNan == b->ignoreNan;
}
