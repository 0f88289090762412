#include "plugin/kernels/ir/view.h"

View wholeView(Buffer *buffer) {
  return (View){buffer, .layout = stridedLayout(countOf(&buffer->shape), 1)};
}

View newBuffer(Arena *arena, BufferKind kind, Element element, const Dims *shape) {
  Buffer *buffer = ARENA_NEW(arena, Buffer, 1);
  *buffer = (Buffer){.kind = kind, .element = element, .shape = *shape};
  return wholeView(buffer);
}

bool viewsEqual(const View *a, const View *b) {
  return a->buffer == b->buffer && sameSize(a->offset, b->offset) &&
         layoutsEqual(&a->layout, &b->layout);
}

bool isConstant(const View *view) {
  return view->buffer->kind == BufferConstant && isKnown(view->offset) &&
         isKnownLayout(&view->layout);
}

bool isUniform(const View *view) {
  return view->buffer && view->buffer->kind == BufferConstant && isKnown(view->offset) &&
         sameSize(distinctElements(&view->layout), 1);
}

bool staysInside(const View *view) {
  Size first = view->offset, last = view->offset;
  for (int i = 0; i < view->layout.count; i++) {
    Size reach = sizeMul(sizeSub(view->layout.digits[i].size, 1), view->layout.digits[i].stride);
    first = sizeAdd(first, sizeMin(reach, 0));
    last = sizeAdd(last, sizeMax(reach, 0));
  }
  Size room = sizeSub(countOf(&view->buffer->shape), last);
  return (!isKnown(first) || known(first) >= 0) && (!isKnown(room) || known(room) > 0);
}

double viewBytes(const View *view) {
  return (double)typical(distinctElements(&view->layout)) * elementBytes(view->buffer->element);
}

static Layout joinAxes(const Layout *axes, int rank) {
  Layout layout = {0};
  for (int axis = 0; axis < rank; axis++)
    appendLayout(&layout, &axes[axis]);
  return layout;
}

bool transposeView(View *view, const Dims *shape, const int64_t *permutation) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  view->layout = (Layout){0};
  for (int axis = 0; axis < shape->rank; axis++)
    appendLayout(&view->layout, &axes[permutation[axis]]);
  return true;
}

// A slice may cut only the outermost digit of an axis.
bool sliceView(View *view, const Dims *shape, const Size *starts, const Dims *sliced) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  Size offset = view->offset, first;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (axes[axis].count == 0) { // a variable part of one element is empty or whole
      axes[axis] = stridedLayout(sliced->sizes[axis], 0);
      continue;
    }
    Digit *outermost = &axes[axis].digits[0];
    Size step = sizeDiv(shape->sizes[axis], outermost->size);
    if (!divideExactly(starts[axis], step, &first) ||
        !divideExactly(sliced->sizes[axis], step, &outermost->size))
      return false;
    offset = sizeAdd(offset, sizeMul(first, outermost->stride));
  }
  view->offset = offset;
  view->layout = joinAxes(axes, shape->rank);
  return true;
}

bool reverseView(View *view, const Dims *shape, int axis) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  for (int i = 0; i < axes[axis].count; i++) {
    Digit *digit = &axes[axis].digits[i];
    view->offset = sizeAdd(view->offset, sizeMul(sizeSub(digit->size, 1), digit->stride));
    digit->stride = sizeMul(digit->stride, -1);
  }
  view->layout = joinAxes(axes, shape->rank);
  return true;
}

bool tileView(View *view, const Dims *shape, const Dims *tiled) {
  if (sameSize(countOf(shape), countOf(tiled)))
    return true;
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  view->layout = (Layout){0};
  for (int axis = 0; axis < shape->rank; axis++) {
    appendDigit(&view->layout, sizeDiv(tiled->sizes[axis], shape->sizes[axis]), 0);
    appendLayout(&view->layout, &axes[axis]);
  }
  return true;
}

bool broadcastView(View *view, const Dims *shape, const Dims *to) {
  Dims aligned = {.rank = to->rank};
  for (int axis = 0, from = shape->rank - to->rank; axis < to->rank; axis++, from++)
    aligned.sizes[axis] = from < 0 ? sized(1) : shape->sizes[from];
  return tileView(view, &aligned, to);
}

bool stretchView(View *view, const Dims *shape, const Dims *to) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes))
    return false;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (sameSize(shape->sizes[axis], to->sizes[axis]))
      continue;
    if (axes[axis].count > 1)
      return false;
    Size moves = sizeMin(sizeSub(shape->sizes[axis], 1), 1);
    axes[axis] = stridedLayout(to->sizes[axis], sizeMul(innermostDigit(&axes[axis]).stride, moves));
  }
  view->layout = joinAxes(axes, shape->rank);
  return true;
}

bool slideView(View *view, const Dims *shape, int axis, const Axis *window) {
  Layout axes[MaxRank];
  if (!splitAxes(&view->layout, shape, axes) || axes[axis].count > 1)
    return false;
  Size stride = innermostDigit(&axes[axis]).stride;
  axes[axis] = stridedLayout(window->outputs, sizeMul(stride, window->stride));
  appendDigit(&axes[axis], window->taps, sizeMul(stride, window->dilation));
  view->layout = joinAxes(axes, shape->rank);
  return true;
}
