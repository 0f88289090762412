// Small integer arithmetic.
#ifndef TENSORMORPH_SUPPORT_NUMBERS_H
#define TENSORMORPH_SUPPORT_NUMBERS_H

#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t ceilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t roundUp(int64_t a, int64_t multiple) {
  return ceilDivide(a, multiple) * multiple;
}

#endif
