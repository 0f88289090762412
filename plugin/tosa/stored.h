// The bytes of a constant, read as numbers.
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

#endif
