// A form that is made when its library starts. The library holds only the matrix, row by row, which
// is the same for every target.
#ifndef TENSORMORPH_PACKING_DEFERRED_H
#define TENSORMORPH_PACKING_DEFERRED_H

#include "plugin/packing/form.h"

// Beside the values of Element: integers from -8 to 7, two to a byte, the first one lowest.
enum { CodedAsNibbles = -1 };

typedef struct {
  int64_t coding, rows;
  MatrixForm form;
} Deferred;

// A record of the forms-file: where a constant lies in the weights-file, and what to make of it.
// Kernels read it as it is if the form has no bytes.
typedef struct {
  int64_t offset, size;
  Deferred deferred;
} Placement;

int64_t codedBytes(const Deferred *deferred);

// What each writes to starts as zeros.
void encodeMatrix(const Deferred *deferred, const Matrix *matrix, void *coded);
void writeDeferred(const Deferred *deferred, const void *coded, void *bytes);

#endif
