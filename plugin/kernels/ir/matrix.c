#include "plugin/kernels/ir/matrix.h"

#include "plugin/packing/spills.h"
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

static void readThroughStrip(void *source, int64_t row, int64_t first, int count, double *values) {
  Strip *strip = source;
  if (strip->first != first || strip->count != count)
    *strip = stripOf(strip->view, strip->columns, first, count);
  readStrip(strip, row, values);
}

Matrix matrixOf(const View *view, int64_t columns, Strip *strip) {
  *strip = (Strip){.view = view, .columns = columns};
  return (Matrix){readThroughStrip, strip, known(layoutSize(&view->layout)) / columns};
}

int64_t countSpills(const View *weights, const Panels *panels) {
  Strip strip;
  Matrix matrix = matrixOf(weights, panels->columns, &strip);
  return findSpills(&matrix, panels, NULL);
}
