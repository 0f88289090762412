#include "plugin/tosa/types.h"

#include <string.h>

bool isFloat(Element element) {
  return element == ElementF16 || element == ElementBF16 || element == ElementF32;
}

int elementBytes(Element element) {
  static const int bytes[] = {[ElementBool] = 1, [ElementI8] = 1,  [ElementI16] = 2,
                              [ElementI32] = 4,  [ElementI64] = 8, [ElementF16] = 2,
                              [ElementBF16] = 2, [ElementF32] = 4};
  return bytes[element];
}

const char *elementName(Element element) {
  static const char *const names[] = {
      [ElementOther] = "?", [ElementBool] = "i1",   [ElementI8] = "i8",
      [ElementI16] = "i16", [ElementI32] = "i32",   [ElementI64] = "i64",
      [ElementF16] = "f16", [ElementBF16] = "bf16", [ElementF32] = "f32"};
  return names[element];
}

int64_t elementCount(const Shape *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->sizes[axis] < 0 || __builtin_mul_overflow(count, shape->sizes[axis], &count))
      return DynamicSize;
  return count;
}

bool shapesEqual(const Shape *a, const Shape *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}
