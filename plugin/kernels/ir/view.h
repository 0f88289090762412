// Tensors as windows onto buffers.
#ifndef TENSORMORPH_KERNELS_IR_VIEW_H
#define TENSORMORPH_KERNELS_IR_VIEW_H

#include "plugin/kernels/ir/layout.h"
#include "plugin/kernels/ir/window.h"

typedef enum {
  BufferOwned,    // written by our kernels
  BufferScratch,  // private to one kernel
  BufferForeign,  // a tensor that something else computes
  BufferConstant, // known now
  BufferCell,     // a variable, or a tensor that a loop carries; it may be updated in place
  BufferCounting, // has no memory: each element is its own offset
} BufferKind;

typedef struct {
  BufferKind kind;
  Element element;
  Dims shape;
  int origin;                  // foreign, stored or cell: the number of its value in the IR
  bool exported;               // a tensor in the IR stands for it
  const struct Recipe *recipe; // constant: how its elements are made
  void *bytes;                 // constant: those elements, once packed
  int64_t codedBytes; // constant: if not zero, `bytes` is the coded matrix of a deferred form
} Buffer;

typedef struct {
  Buffer *buffer;
  Size offset; // in elements
  Layout layout;
} View;

// A dense view of a new buffer.
View newBuffer(Arena *arena, BufferKind kind, Element element, const Dims *shape);
View wholeView(Buffer *buffer);

// Of a buffer of known size.
static inline int64_t bufferBytes(const Buffer *buffer) {
  return known(countOf(&buffer->shape)) * elementBytes(buffer->element);
}

// Whether all its elements are known now. A part of variable size is not.
bool isConstant(const View *view);
bool viewsEqual(const View *a, const View *b);

// Whether the view is one constant, repeated. It may be a view without a buffer yet.
bool isUniform(const View *view);

static inline bool isRepeated(const View *view) {
  return !sameSize(distinctElements(&view->layout), layoutSize(&view->layout));
}

// Whether every element of the view lies in its buffer, as far as that is known now.
bool staysInside(const View *view);

// Counts a repeated element once.
double viewBytes(const View *view);

// Each rearranges a view of a tensor of that shape, or returns false and leaves it alone. They
// always succeed on a dense view.
bool transposeView(View *view, const Dims *shape, const int64_t *permutation);
bool sliceView(View *view, const Dims *shape, const Size *starts, const Dims *sliced);
bool reverseView(View *view, const Dims *shape, int axis);
bool tileView(View *view, const Dims *shape, const Dims *tiled);
bool broadcastView(View *view, const Dims *shape, const Dims *to); // also to another rank

// Each size that differs is, when the code runs, the new one or 1.
bool stretchView(View *view, const Dims *shape, const Dims *to);

// The axis becomes two: the outputs of a window without padding, and its taps.
bool slideView(View *view, const Dims *shape, int axis, const Axis *window);

#endif
