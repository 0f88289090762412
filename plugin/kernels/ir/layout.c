#include "plugin/kernels/ir/layout.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

Layout stridedLayout(int64_t size, int64_t stride) {
  Layout layout = {0};
  appendDigit(&layout, size, stride);
  return layout;
}

void appendDigit(Layout *layout, int64_t size, int64_t stride) {
  assert(size >= 1 && layout->count < MaxDigits);
  if (size == 1)
    return;
  Digit *last = layout->count ? &layout->digits[layout->count - 1] : NULL;
  if (last && last->stride == size * stride)
    *last = (Digit){last->size * size, stride};
  else
    layout->digits[layout->count++] = (Digit){size, stride};
}

void appendLayout(Layout *layout, const Layout *inner) {
  for (int i = 0; i < inner->count; i++)
    appendDigit(layout, inner->digits[i].size, inner->digits[i].stride);
}

int64_t layoutSize(const Layout *layout) {
  int64_t size = 1;
  for (int i = 0; i < layout->count; i++)
    size *= layout->digits[i].size;
  return size;
}

int64_t distinctElements(const Layout *layout) {
  int64_t count = 1;
  for (int i = 0; i < layout->count; i++)
    count *= layout->digits[i].stride ? layout->digits[i].size : 1;
  return count;
}

int64_t layoutOffset(const Layout *layout, int64_t index) {
  int64_t offset = 0;
  for (int i = layout->count - 1; i > 0; i--) {
    offset += index % layout->digits[i].size * layout->digits[i].stride;
    index /= layout->digits[i].size;
  }
  return layout->count ? offset + (index * layout->digits[0].stride) : 0;
}

bool layoutsEqual(const Layout *a, const Layout *b) {
  return a->count == b->count && memcmp(a->digits, b->digits, a->count * sizeof(Digit)) == 0;
}

static int byFallingStride(const void *a, const void *b) {
  int64_t x = llabs(((const Digit *)a)->stride), y = llabs(((const Digit *)b)->stride);
  return (x < y) - (x > y);
}

Layout inMemoryOrder(const Layout *layout) {
  Layout sorted = *layout, merged = {0};
  qsort(sorted.digits, sorted.count, sizeof(Digit), byFallingStride);
  for (int i = 0; i < sorted.count && sorted.digits[i].stride != 0; i++)
    appendDigit(&merged, sorted.digits[i].size, sorted.digits[i].stride);
  return merged;
}

Digit innermostDigit(const Layout *layout) {
  return layout->count ? layout->digits[layout->count - 1] : (Digit){1, 1};
}

bool splitLayout(const Layout *layout, int64_t innerSize, Layout *outer, Layout *inner) {
  assert(innerSize >= 1 && layoutSize(layout) % innerSize == 0);
  Layout high = {0}, low = {0};
  int64_t outerSize = layoutSize(layout) / innerSize;
  for (int i = 0; i < layout->count; i++) {
    Digit digit = layout->digits[i];
    int64_t taken = smaller(outerSize, digit.size);
    if (larger(outerSize, digit.size) % taken != 0)
      return false;
    appendDigit(&high, taken, digit.size / taken * digit.stride);
    appendDigit(&low, digit.size / taken, digit.stride);
    outerSize /= taken;
  }
  *outer = high;
  *inner = low;
  return true;
}

bool splitAxes(const Layout *layout, const Shape *shape, Layout *axes) {
  assert(layoutSize(layout) == elementCount(shape));
  Layout rest = *layout;
  for (int axis = shape->rank - 1; axis >= 0; axis--)
    if (!splitLayout(&rest, shape->sizes[axis], &rest, &axes[axis]))
      return false;
  return true;
}

bool axisStrides(const Layout *layout, const Shape *shape, int64_t *strides) {
  Layout axes[MaxRank];
  if (!splitAxes(layout, shape, axes))
    return false;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (axes[axis].count > 1)
      return false;
    strides[axis] = innermostDigit(&axes[axis]).stride;
  }
  return true;
}

int64_t evenRun(const Layout *layout, int64_t run) {
  for (int64_t other = innermostDigit(layout).size; other != 0;) {
    int64_t remainder = run % other;
    run = other;
    other = remainder;
  }
  return run;
}
