// Tensors as windows onto buffers.
#ifndef TENSORMORPH_KERNELS_VIEW_H
#define TENSORMORPH_KERNELS_VIEW_H

#include "plugin/ir/constant.h"
#include "plugin/ir/op.h"
#include "plugin/kernels/ir/layout.h"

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
  Constant constant;
  MlirAttribute blob; // the bytes of a constant that we made
  MlirValue tensor;   // foreign
  MlirValue memref;   // all but foreign, once it is in the IR
} Buffer;

typedef struct {
  Buffer *buffer;
  int64_t offset; // in elements
  Layout layout;
} View;

// A dense view of a new buffer.
View newBuffer(Arena *arena, BufferKind kind, Element element, const Shape *shape);
View foreignView(Arena *arena, MlirValue value, const Tensor *tensor);
View constantView(Arena *arena, const Constant *constant);

// A constant whose zeroed elements the caller fills in through `data`, before any kernel reads it.
View newConstant(Arena *arena, MlirContext context, Element element, int64_t count, void **data);

// A dense copy of a constant view.
View packConstant(Arena *arena, MlirContext context, const View *view);

static inline bool isConstant(const View *view) { return view->buffer->kind == BufferConstant; }
bool viewsEqual(const View *a, const View *b);

// Whether the view is one constant, repeated. It may be a view without a buffer yet.
bool isUniform(const View *view);

// Counts a repeated element once.
double viewBytes(const View *view);

// An element of a constant view, by row-major index.
double constantAt(const View *view, int64_t index);

// Each rearranges a view of a tensor of that shape, or returns false and leaves it alone. They
// always succeed on a dense view.
bool transposeView(View *view, const Shape *shape, const int64_t *permutation);
bool sliceView(View *view, const Shape *shape, const int64_t *starts, const Shape *sliced);
bool reverseView(View *view, const Shape *shape, int axis);
bool tileView(View *view, const Shape *shape, const Shape *tiled); // broadcasts too

#endif
