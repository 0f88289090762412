#include "plugin/kernels/emit/view.h"

#include "plugin/ir/op.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

View newBuffer(Arena *arena, BufferKind kind, Element element, const Shape *shape) {
  Buffer *buffer = ARENA_NEW(arena, Buffer, 1);
  *buffer = (Buffer){.kind = kind, .element = element, .shape = *shape};
  return (View){buffer, 0, stridedLayout(elementCount(shape), 1)};
}

View foreignView(Arena *arena, MlirValue value, const Tensor *tensor) {
  View view = newBuffer(arena, BufferForeign, tensor->element, &tensor->shape);
  view.buffer->tensor = value;
  return view;
}

View constantView(Arena *arena, const Constant *constant) {
  View view = newBuffer(arena, BufferConstant, constant->tensor.element, &constant->tensor.shape);
  view.buffer->constant = *constant;
  if (constant->splat) {
    view.buffer->shape = (Shape){0};
    view.layout = stridedLayout(constant->count, 0);
  }
  return view;
}

static void freeBlob(void *owned, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  arenaFreeDetached(owned);
}

// The blob is typed as bytes, which is how constants travel best through LLVM.
View newConstant(Arena *arena, MlirContext context, Element element, int64_t count, void **data) {
  Shape shape = {1, {count}}, bytes = {1, {count * elementBytes(element)}};
  View view = newBuffer(arena, BufferConstant, element, &shape);
  *data = arenaDetachable(arena, (size_t)bytes.sizes[0]);
  arenaDetach(arena, *data);
  view.buffer->blob = mlirUnmanagedDenseResourceElementsAttrGet(
      tensorType(&bytes, mlirIntegerTypeGet(context, 8)), stringRef("tensormorph.packed"), *data,
      (size_t)bytes.sizes[0], sizeof(int64_t), false, freeBlob, *data);
  view.buffer->constant =
      (Constant){.tensor = {.shape = shape, .element = element}, .count = count, .data = *data};
  return view;
}

View packConstant(Arena *arena, MlirContext context, const View *view) {
  const Constant *source = &view->buffer->constant;
  int64_t count = layoutSize(&view->layout);
  int width = elementBytes(source->tensor.element);
  void *data = NULL;
  View packed = newConstant(arena, context, source->tensor.element, count, &data);
  for (int64_t i = 0; i < count; i++) {
    int64_t from = view->offset + layoutOffset(&view->layout, i);
    if (source->tensor.element == ElementBool)
      ((char *)data)[i] = (char)constantInteger(source, from);
    else
      memcpy((char *)data + (i * width), (const char *)source->data + (from * width), width);
  }
  return packed;
}

bool viewsEqual(const View *a, const View *b) {
  return a->buffer == b->buffer && a->offset == b->offset && layoutsEqual(&a->layout, &b->layout);
}

static int64_t distinctElements(const Layout *layout) {
  int64_t count = 1;
  for (int i = 0; i < layout->count; i++)
    count *= layout->digits[i].stride ? layout->digits[i].size : 1;
  return count;
}

bool isUniform(const View *view) {
  return view->buffer && isConstant(view) && distinctElements(&view->layout) == 1;
}

double viewBytes(const View *view) {
  return (double)distinctElements(&view->layout) * elementBytes(view->buffer->element);
}

double constantAt(const View *view, int64_t index) {
  return constantReal(&view->buffer->constant, view->offset + layoutOffset(&view->layout, index));
}

static Layout joinAxes(const Layout *axes, int rank) {
  Layout layout = {0};
  for (int axis = 0; axis < rank; axis++)
    appendLayout(&layout, &axes[axis]);
  return layout;
}

bool transposeView(View *view, const Shape *shape, const int64_t *permutation) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  view->layout = (Layout){0};
  for (int axis = 0; axis < shape->rank; axis++)
    appendLayout(&view->layout, &axes[permutation[axis]]);
  return true;
}

// A slice may cut only the outermost digit of an axis.
bool sliceView(View *view, const Shape *shape, const int64_t *starts, const Shape *sliced) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  int64_t offset = view->offset;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (axes[axis].count == 0)
      continue;
    Digit *outermost = &axes[axis].digits[0];
    int64_t step = shape->sizes[axis] / outermost->size;
    if (starts[axis] % step != 0 || sliced->sizes[axis] % step != 0)
      return false;
    offset += starts[axis] / step * outermost->stride;
    outermost->size = sliced->sizes[axis] / step;
  }
  view->offset = offset;
  view->layout = joinAxes(axes, shape->rank);
  return true;
}

bool reverseView(View *view, const Shape *shape, int axis) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  for (int i = 0; i < axes[axis].count; i++) {
    Digit *digit = &axes[axis].digits[i];
    view->offset += (digit->size - 1) * digit->stride;
    digit->stride = -digit->stride;
  }
  view->layout = joinAxes(axes, shape->rank);
  return true;
}

bool tileView(View *view, const Shape *shape, const Shape *tiled) {
  if (elementCount(shape) == elementCount(tiled))
    return true;
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  view->layout = (Layout){0};
  for (int axis = 0; axis < shape->rank; axis++) {
    appendDigit(&view->layout, tiled->sizes[axis] / shape->sizes[axis], 0);
    appendLayout(&view->layout, &axes[axis]);
  }
  return true;
}
