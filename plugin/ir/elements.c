#include "plugin/ir/elements.h"

#include <math.h>
#include <string.h>

Elements elementsCreate(Arena *arena, const Tensor *tensor, bool splat) {
  int64_t count = splat ? 1 : elementCount(&tensor->shape);
  return (Elements){*tensor, count,
                    arenaUninitialized(arena, (size_t)count, (size_t)storedBytes(tensor))};
}

Constant elementsAsConstant(const Elements *elements) {
  return (Constant){.tensor = elements->tensor,
                    .count = elementCount(&elements->tensor.shape),
                    .data = elements->data,
                    .splat = elements->count == 1};
}

bool fitsElement(Element element, double value) {
  if (isFloat(element))
    return isfinite(roundToElement(element, value));
  // Beyond 2^53 a double may already have lost integer bits.
  return value >= lowestValue(element) && value <= highestValue(element) && fabs(value) < 0x1p53;
}

void elementsSetInteger(const Elements *elements, int64_t index, int64_t value) {
  storeInteger(elements->data, elements->tensor.element, index, value);
}

void elementsSetReal(const Elements *elements, int64_t index, double value) {
  storeReal(elements->data, elements->tensor.element, index, value);
}

Strides denseStrides(const Shape *shape) {
  Strides strides = {0};
  int64_t stride = 1;
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    strides.along[axis] = shape->sizes[axis] == 1 ? 0 : stride;
    stride *= shape->sizes[axis];
  }
  return strides;
}

int64_t stridedIndex(const Strides *strides, const Shape *shape, int64_t position) {
  int64_t index = strides->offset;
  for (int axis = shape->rank - 1; axis >= 0 && position > 0; axis--) {
    index += position % shape->sizes[axis] * strides->along[axis];
    position /= shape->sizes[axis];
  }
  return index;
}

typedef struct {
  int64_t size, to, from;
} CopyAxis;

// Inlined for each common width, so that the memcpy is one move. A far-strided source is read in
// narrow bands, whose cache lines the next rows use up.
static inline __attribute__((always_inline)) void
copyPlane(char *to, const char *from, CopyAxis rows, CopyAxis columns, int64_t width) {
  int64_t band = columns.from > 32 ? 32 : columns.size;
  for (int64_t first = 0; first < columns.size; first += band) {
    int64_t end = first + band < columns.size ? first + band : columns.size;
    for (int64_t row = 0; row < rows.size; row++) {
      char *target = to + (row * rows.to * width);
      const char *source = from + (row * rows.from * width);
      if (columns.to == 1 && columns.from == 1) {
        memcpy(target, source, (size_t)(columns.size * width));
        continue;
      }
#pragma GCC unroll 4
      for (int64_t column = first; column < end; column++)
        memcpy(target + (column * columns.to * width), source + (column * columns.from * width),
               (size_t)width);
    }
  }
}

static void copyElements(const Elements *elements, int64_t to, const Constant *source, int64_t from,
                         CopyAxis rows, CopyAxis columns) {
  if (source->bitPacked) {
    for (int64_t row = 0; row < rows.size; row++)
      for (int64_t column = 0; column < columns.size; column++)
        elementsSetInteger(
            elements, to + (row * rows.to) + (column * columns.to),
            constantInteger(source, from + (row * rows.from) + (column * columns.from)));
    return;
  }
  int64_t width = storedBytes(&elements->tensor);
  char *target = (char *)elements->data + (to * width);
  const char *bytes = (const char *)source->data + (from * width);
  if (width == 4)
    copyPlane(target, bytes, rows, columns, 4);
  else if (width == 2)
    copyPlane(target, bytes, rows, columns, 2);
  else if (width == 1)
    copyPlane(target, bytes, rows, columns, 1);
  else
    copyPlane(target, bytes, rows, columns, width);
}

void elementsCopy(const Elements *elements, const Strides *to, const Constant *source,
                  const Strides *from, const int64_t *sizes, int rank) {
  // Innermost first, without unit axes, and with neighbours joined where both sides allow it.
  CopyAxis axes[2 * MaxRank] = {{1, 0, 0}, {1, 0, 0}};
  int count = 0;
  for (int axis = rank - 1; axis >= 0; axis--) {
    CopyAxis next = {sizes[axis], to->along[axis], source->splat ? 0 : from->along[axis]};
    CopyAxis *inner = count ? &axes[count - 1] : NULL;
    if (inner && next.to == inner->to * inner->size && next.from == inner->from * inner->size)
      inner->size *= next.size;
    else if (next.size != 1)
      axes[count++] = next;
  }
  int64_t planes = 1;
  for (int axis = 2; axis < count; axis++)
    planes *= axes[axis].size;
  for (int64_t plane = 0; plane < planes; plane++) {
    int64_t target = to->offset, origin = source->splat ? 0 : from->offset, rest = plane;
    for (int axis = 2; axis < count; rest /= axes[axis++].size) {
      target += rest % axes[axis].size * axes[axis].to;
      origin += rest % axes[axis].size * axes[axis].from;
    }
    copyElements(elements, target, source, origin, axes[1], axes[0]);
  }
}

Elements elementsTranspose(Arena *arena, const Constant *source, const Permutation *permutation) {
  Tensor tensor = permuteTensor(&source->tensor, permutation);
  Elements result = elementsCreate(arena, &tensor, source->splat);
  Strides from = denseStrides(&source->tensor.shape), to = denseStrides(&tensor.shape);
  permuteGroups(from.along, 1, permutation);
  elementsCopy(&result, &to, source, &from, tensor.shape.sizes,
               source->splat ? 0 : tensor.shape.rank);
  return result;
}
