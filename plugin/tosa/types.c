#include "plugin/tosa/types.h"

#include <float.h>
#include <math.h>
#include <string.h>

bool isFloat(Element element) {
  return element == ElementF16 || element == ElementBF16 || element == ElementF32;
}

int elementBytes(Element element) {
  static const int bytes[] = {[ElementBool] = 1, [ElementI8] = 1,  [ElementI16] = 2,
                              [ElementI32] = 4,  [ElementI64] = 8, [ElementF16] = 2,
                              [ElementBF16] = 2, [ElementF32] = 4};
  return bytes[element];
}

const char *elementName(Element element) {
  static const char *const names[] = {
      [ElementOther] = "?", [ElementBool] = "i1",   [ElementI8] = "i8",
      [ElementI16] = "i16", [ElementI32] = "i32",   [ElementI64] = "i64",
      [ElementF16] = "f16", [ElementBF16] = "bf16", [ElementF32] = "f32"};
  return names[element];
}

double highestValue(Element element) {
  static const double highest[] = {
      [ElementBool] = 1,          [ElementI8] = INT8_MAX,       [ElementI16] = INT16_MAX,
      [ElementI32] = INT32_MAX,   [ElementI64] = 0x1p63 - 1024, [ElementF16] = 65504,
      [ElementBF16] = 0x1.FEp127, [ElementF32] = FLT_MAX};
  return highest[element];
}

double lowestValue(Element element) {
  if (element == ElementBool)
    return 0;
  return isFloat(element) ? -highestValue(element) : -ldexp(1, (8 * elementBytes(element)) - 1);
}

double smallestNormal(Element element) { return element == ElementF16 ? 0x1p-14 : FLT_MIN; }

double roundToElement(Element element, double value) {
  if (element == ElementF32)
    return (float)value;
  if (!isfinite(value))
    return value;
  int fractionBits = element == ElementF16 ? 10 : 7;
  double step = ldexp(1, ilogb(fmax(fabs(value), smallestNormal(element))) - fractionBits);
  double rounded = nearbyint(value / step) * step;
  return fabs(rounded) > highestValue(element) ? copysign(INFINITY, value) : rounded;
}

int64_t elementCount(const Shape *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->sizes[axis] < 0 || __builtin_mul_overflow(count, shape->sizes[axis], &count))
      return DynamicSize;
  return count;
}

bool shapesEqual(const Shape *a, const Shape *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}
