// The bytes of a constant, read and written as numbers.
#ifndef TENSORMORPH_TOSA_STORED_H
#define TENSORMORPH_TOSA_STORED_H

#include "plugin/tosa/types.h"

typedef struct {
  const void *data;
  Element element;
  bool bitPacked; // booleans, least significant bit first
} Stored;

// Booleans read as 0 or 1, other integers as signed.
int64_t storedInteger(Stored stored, int64_t index);
double storedReal(Stored stored, int64_t index);

// The same for many elements.
void gatherStored(Stored stored, const int64_t *indices, int count, double *values);

// An integer is truncated; a real is rounded to nearest, ties to even. A boolean takes a byte.
void storeInteger(void *data, Element element, int64_t index, int64_t value);
void storeReal(void *data, Element element, int64_t index, double value);

// To `index` and every `step`th element after it.
static inline void storeReals(void *data, Element element, int64_t index, int64_t step,
                              const double *values, int count) {
  if (element == ElementF32) {
    for (int i = 0; i < count; i++)
      ((float *)data)[index + (i * step)] = (float)values[i];
    return;
  }
  for (int i = 0; i < count; i++)
    storeReal(data, element, index + (i * step), values[i]);
}

#endif
