// Element types and shapes.
#ifndef TENSORMORPH_TOSA_TYPES_H
#define TENSORMORPH_TOSA_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum { MaxRank = 8, DynamicSize = -1 };

// The element types whose values we read and write. Integers are signless.
typedef enum {
  ElementOther,
  ElementBool,
  ElementI8,
  ElementI16,
  ElementI32,
  ElementI64,
  ElementF16,
  ElementBF16,
  ElementF32,
} Element;

typedef struct {
  int rank;
  int64_t sizes[MaxRank]; // DynamicSize where unknown
} Shape;

bool isFloat(Element element);
static inline bool isHalf(Element element) {
  return element == ElementF16 || element == ElementBF16;
}

// Zero for ElementOther; one for ElementBool, as in a buffer.
int elementBytes(Element element);

// A real as the nearest float of this type, which may be an infinity.
double roundToElement(Element element, double value);

// The finite range of a type, and for floats the smallest normal number.
double lowestValue(Element element);
double highestValue(Element element);
double smallestNormal(Element element);

// As MLIR spells it.
const char *elementName(Element element);

// DynamicSize if an axis is dynamic or the count overflows.
int64_t elementCount(const Shape *shape);
bool shapesEqual(const Shape *a, const Shape *b);

#endif
