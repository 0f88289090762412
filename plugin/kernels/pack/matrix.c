#include "plugin/kernels/pack/matrix.h"

#include <assert.h>
#include <string.h>

Strip stripOf(const View *view, int64_t columns, int64_t first, int64_t count) {
  assert(count <= MostRead && first + count <= columns);
  Strip strip = {view, columns, first, .count = (int)count};
  Layout row;
  strip.separable = splitLayout(&view->layout, columns, &strip.rows, &row);
  for (int i = 0; strip.separable && i < count; i++)
    strip.offsets[i] = view->offset + layoutOffset(&row, first + i);
  return strip;
}

void readStrip(const Strip *strip, int64_t row, double *values) {
  const Buffer *buffer = strip->view->buffer;
  if (!strip->separable) {
    for (int i = 0; i < strip->count; i++)
      values[i] = constantAt(strip->view, (row * strip->columns) + strip->first + i);
    return;
  }
  int64_t start = layoutOffset(&strip->rows, row);
  if (buffer->recipe->kind != RecipeStored || buffer->element != ElementF32) {
    for (int i = 0; i < strip->count; i++)
      values[i] = bufferAt(buffer, start + strip->offsets[i]);
    return;
  }
  // Nearly all weights take this path.
  const char *bytes = buffer->recipe->stored.data;
  for (int i = 0; i < strip->count; i++) {
    float value = 0;
    memcpy(&value, bytes + ((start + strip->offsets[i]) * sizeof value), sizeof value);
    values[i] = value;
  }
}
