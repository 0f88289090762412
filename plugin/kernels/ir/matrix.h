// Reads a constant view as a matrix, a part of a row at a time.
#ifndef TENSORMORPH_KERNELS_IR_MATRIX_H
#define TENSORMORPH_KERNELS_IR_MATRIX_H

#include "plugin/kernels/ir/constants.h"

// Some neighbouring columns of the matrix.
typedef struct {
  const View *view;
  int64_t columns, first;
  int count;
  bool separable; // an element's offset is that of its row plus that of its column
  Layout rows;
  int64_t offsets[MostRead];
} Strip;

Strip stripOf(const View *view, int64_t columns, int64_t first, int64_t count);
void readStrip(const Strip *strip, int64_t row, double *values);

// The matrix reads through `strip`, which must last as long.
Matrix matrixOf(const View *view, int64_t columns, Strip *strip);

int64_t countSpills(const View *weights, const Panels *panels);

#endif
