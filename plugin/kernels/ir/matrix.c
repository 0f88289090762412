#include "plugin/kernels/ir/matrix.h"

#include <assert.h>

Strip stripOf(const View *view, int64_t columns, int64_t first, int64_t count) {
  assert(count <= MostRead && first + count <= columns);
  Strip strip = {view, columns, first, .count = (int)count};
  Layout row;
  strip.separable = splitLayout(&view->layout, sized(columns), &strip.rows, &row);
  for (int i = 0; strip.separable && i < count; i++)
    strip.offsets[i] = layoutOffset(&row, first + i);
  return strip;
}

void readStrip(const Strip *strip, int64_t row, double *values) {
  const View *view = strip->view;
  int64_t offsets[MostRead];
  if (strip->separable) {
    int64_t start = known(view->offset) + layoutOffset(&strip->rows, row);
    for (int i = 0; i < strip->count; i++)
      offsets[i] = start + strip->offsets[i];
  } else {
    for (int i = 0; i < strip->count; i++)
      offsets[i] = known(view->offset) +
                   layoutOffset(&view->layout, (row * strip->columns) + strip->first + i);
  }
  readConstant(view->buffer, offsets, strip->count, values);
}
