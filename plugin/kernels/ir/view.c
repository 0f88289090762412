#include "plugin/kernels/ir/view.h"

View wholeView(Buffer *buffer) {
  return (View){buffer, 0, stridedLayout(elementCount(&buffer->shape), 1)};
}

View newBuffer(Arena *arena, BufferKind kind, Element element, const Shape *shape) {
  Buffer *buffer = ARENA_NEW(arena, Buffer, 1);
  *buffer = (Buffer){.kind = kind, .element = element, .shape = *shape};
  return wholeView(buffer);
}

bool viewsEqual(const View *a, const View *b) {
  return a->buffer == b->buffer && a->offset == b->offset && layoutsEqual(&a->layout, &b->layout);
}

bool isUniform(const View *view) {
  return view->buffer && isConstant(view) && distinctElements(&view->layout) == 1;
}

bool staysInside(const View *view) {
  int64_t first = view->offset, last = view->offset;
  for (int i = 0; i < view->layout.count; i++) {
    int64_t reach = (view->layout.digits[i].size - 1) * view->layout.digits[i].stride;
    first += smaller(reach, 0);
    last += larger(reach, 0);
  }
  return first >= 0 && last < elementCount(&view->buffer->shape);
}

double viewBytes(const View *view) {
  return (double)distinctElements(&view->layout) * elementBytes(view->buffer->element);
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

bool broadcastView(View *view, const Shape *shape, const Shape *to) {
  Shape aligned = {.rank = to->rank};
  for (int axis = 0, from = shape->rank - to->rank; axis < to->rank; axis++, from++)
    aligned.sizes[axis] = from < 0 ? 1 : shape->sizes[from];
  return tileView(view, &aligned, to);
}
