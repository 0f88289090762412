// pmaddubsw adds two products of an unsigned and a signed byte in 16 bits, and saturates. That
// cannot happen if the two weights differ in sign, or are small enough together. Any other pair
// loses its second weight to a spill: a further step of its panel, on the same inputs.
#ifndef TENSORMORPH_PACKING_SPILLS_H
#define TENSORMORPH_PACKING_SPILLS_H

#include "plugin/packing/form.h"
#include "plugin/support/numbers.h"
#include <stdbool.h>

static inline bool couldSaturate(double first, double second) {
  return (first + second) * UINT8_MAX > INT16_MAX || (first + second) * UINT8_MAX < INT16_MIN;
}

// A table of i32: for each panel the number of its first spill, and then the count of all. Each
// spill follows as the number of the step that it repeats, and a word for each column.
static inline int64_t spillAt(const Panels *p, int64_t number) {
  return ceilDivide(p->columns, p->width) + 1 + (number * (1 + p->width));
}

// Gives their count. Fills the table, which starts as zeros, unless it is null.
int64_t findSpills(const Matrix *weights, const Panels *panels, int32_t *table);

#endif
