#include "plugin/kernels/ir/layout.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

Layout layoutOfDigit(Digit digit) {
  Layout layout = {0};
  addDigit(&layout, digit);
  return layout;
}

void addDigit(Layout *layout, Digit digit) {
  assert(layout->count < MaxDigits);
  if (sameSize(digit.size, 1))
    return;
  Digit *last = layout->count ? &layout->digits[layout->count - 1] : NULL;
  if (last && sameSize(last->stride, sizeMul(digit.size, digit.stride)))
    *last = (Digit){sizeMul(last->size, digit.size), digit.stride};
  else
    layout->digits[layout->count++] = digit;
}

void appendLayout(Layout *layout, const Layout *inner) {
  for (int i = 0; i < inner->count; i++)
    addDigit(layout, inner->digits[i]);
}

Size layoutSize(const Layout *layout) {
  Size size = sized(1);
  for (int i = 0; i < layout->count; i++)
    size = sizeMul(size, layout->digits[i].size);
  return size;
}

Size distinctElements(const Layout *layout) {
  Size count = sized(1);
  for (int i = 0; i < layout->count; i++)
    if (!sameSize(layout->digits[i].stride, 0))
      count = sizeMul(count, layout->digits[i].size);
  return count;
}

bool isKnownLayout(const Layout *layout) {
  for (int i = 0; i < layout->count; i++)
    if (!isKnown(layout->digits[i].size) || !isKnown(layout->digits[i].stride))
      return false;
  return true;
}

int64_t layoutOffset(const Layout *layout, int64_t index) {
  if (index == 0)
    return 0;
  int64_t offset = 0;
  for (int i = layout->count - 1; i > 0; i--) {
    offset += index % known(layout->digits[i].size) * known(layout->digits[i].stride);
    index /= known(layout->digits[i].size);
  }
  return layout->count ? offset + (index * known(layout->digits[0].stride)) : 0;
}

bool layoutsEqual(const Layout *a, const Layout *b) {
  return a->count == b->count && memcmp(a->digits, b->digits, a->count * sizeof(Digit)) == 0;
}

static int byFallingStride(const void *a, const void *b) {
  int64_t x = llabs(known(((const Digit *)a)->stride)),
          y = llabs(known(((const Digit *)b)->stride));
  return (x < y) - (x > y);
}

Layout inMemoryOrder(const Layout *layout) {
  Layout sorted = *layout, merged = {0};
  qsort(sorted.digits, sorted.count, sizeof(Digit), byFallingStride);
  for (int i = 0; i < sorted.count && !sameSize(sorted.digits[i].stride, 0); i++)
    addDigit(&merged, sorted.digits[i]);
  return merged;
}

Digit innermostDigit(const Layout *layout) {
  return layout->count ? layout->digits[layout->count - 1] : (Digit){sized(1), sized(1)};
}

bool splitLayout(const Layout *layout, Size innerSize, Layout *outer, Layout *inner) {
  Layout high = {0}, low = {0};
  Size outerSize;
  if (!divideExactly(layoutSize(layout), innerSize, &outerSize))
    return false;
  for (int i = 0; i < layout->count; i++) {
    Digit digit = layout->digits[i];
    Size left, kept;
    if (divideExactly(outerSize, digit.size, &left)) {
      addDigit(&high, digit);
      outerSize = left;
    } else if (divideExactly(digit.size, outerSize, &kept)) {
      appendDigit(&high, outerSize, sizeMul(kept, digit.stride));
      appendDigit(&low, kept, digit.stride);
      outerSize = sized(1);
    } else {
      return false;
    }
  }
  *outer = high;
  *inner = low;
  return true;
}

bool splitAxes(const Layout *layout, const Dims *shape, Layout *axes) {
  assert(sameSize(layoutSize(layout), countOf(shape)));
  Layout rest = *layout;
  for (int axis = shape->rank - 1; axis >= 0; axis--)
    if (!splitLayout(&rest, shape->sizes[axis], &rest, &axes[axis]))
      return false;
  return true;
}

bool axisStrides(const Layout *layout, const Dims *shape, Size *strides) {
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

Size evenRun(const Layout *layout, Size run) {
  return commonDivisor(run, innermostDigit(layout).size);
}
