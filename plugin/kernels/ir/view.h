// Tensors as windows onto buffers.
#ifndef TENSORMORPH_KERNELS_IR_VIEW_H
#define TENSORMORPH_KERNELS_IR_VIEW_H

#include "plugin/kernels/ir/layout.h"
#include "plugin/support/arena.h"

typedef enum {
  BufferOwned,    // written by our kernels
  BufferScratch,  // private to one kernel
  BufferForeign,  // a tensor that something else computes
  BufferConstant, // known now
} BufferKind;

typedef struct {
  BufferKind kind;
  Element element;
  Shape shape;
  int origin;                  // foreign or stored: the number of its value in the IR
  bool exported;               // a tensor in the IR stands for it
  const struct Recipe *recipe; // constant: how its elements are made
  void *bytes;                 // constant: those elements, once packed
} Buffer;

typedef struct {
  Buffer *buffer;
  int64_t offset; // in elements
  Layout layout;
} View;

// A dense view of a new buffer.
View newBuffer(Arena *arena, BufferKind kind, Element element, const Shape *shape);
View wholeView(Buffer *buffer);

static inline int64_t bufferBytes(const Buffer *buffer) {
  return elementCount(&buffer->shape) * elementBytes(buffer->element);
}

static inline bool isConstant(const View *view) { return view->buffer->kind == BufferConstant; }
bool viewsEqual(const View *a, const View *b);

// Whether the view is one constant, repeated. It may be a view without a buffer yet.
bool isUniform(const View *view);

static inline bool isRepeated(const View *view) {
  return distinctElements(&view->layout) < layoutSize(&view->layout);
}

// Whether every element of the view lies in its buffer.
bool staysInside(const View *view);

// Counts a repeated element once.
double viewBytes(const View *view);

// Each rearranges a view of a tensor of that shape, or returns false and leaves it alone. They
// always succeed on a dense view.
bool transposeView(View *view, const Shape *shape, const int64_t *permutation);
bool sliceView(View *view, const Shape *shape, const int64_t *starts, const Shape *sliced);
bool reverseView(View *view, const Shape *shape, int axis);
bool tileView(View *view, const Shape *shape, const Shape *tiled);
bool broadcastView(View *view, const Shape *shape, const Shape *to); // also to another rank

#endif
