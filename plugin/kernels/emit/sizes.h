// The values of sizes when the code runs.
#ifndef TENSORMORPH_KERNELS_EMIT_SIZES_H
#define TENSORMORPH_KERNELS_EMIT_SIZES_H

#include "plugin/kernels/infer/infer.h"

// Start with sizeWriter. It computes each size once.
typedef struct {
  Shapes *shapes;
  Builder at, symbolsAt; // the second is where the symbols' sources can be reached
  MlirValue givenDims;   // if set, points to all the sizes of all arguments, to use in their place
  PointerMap positions;
  ValueList values;
} SizeWriter;

static inline SizeWriter sizeWriter(Shapes *shapes, const Builder *at) {
  return (SizeWriter){shapes, *at, .symbolsAt = *at};
}

// As an i64, and as an index.
MlirValue writeSize(SizeWriter *writer, Size size);
MlirValue writeIndex(SizeWriter *writer, Size size);

MlirValue indexConstant(const Builder *at, int64_t value);

// Where the i64 with that number lies in an array.
MlirValue wordAddress(const Builder *at, MlirValue array, int number);

#endif
