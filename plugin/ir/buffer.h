// The elements of a constant that is being computed.
#ifndef TENSORMORPH_IR_BUFFER_H
#define TENSORMORPH_IR_BUFFER_H

#include "plugin/ir/arena.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/permutation.h"

// No rewrite makes a constant with more distinct elements than this.
enum { MaxBufferElements = 1 << 29 };

typedef struct {
  Tensor tensor;
  int64_t count; // stored elements: one for a splat
  void *data;    // a boolean takes one byte
} Buffer;

// The shape must be static. The elements are not initialized.
Buffer bufferCreate(Arena *arena, const Tensor *tensor, bool splat);
Constant bufferAsConstant(const Buffer *buffer);

// An integer is truncated; a real is rounded to nearest, ties to even.
void bufferSetInteger(const Buffer *buffer, int64_t index, int64_t value);
void bufferSetReal(const Buffer *buffer, int64_t index, double value);

// A real as the nearest float of this type, which may be an infinity.
double roundToElement(Element element, double value);

// The finite range of a type, and for floats the smallest normal number.
double lowestValue(Element element);
double highestValue(Element element);
double smallestNormal(Element element);

// Whether a value stays finite in a float type, or lies in the range of an integer type.
bool fitsElement(Element element, double value);

// Maps coordinates to an element's index. Tiling takes two axes for each one.
typedef struct {
  int64_t offset;
  int64_t strides[2 * MaxRank];
} Layout;

// Row-major. Unit axes have stride zero, so that they broadcast.
Layout denseLayout(const Shape *shape);

// The index under `layout` of the element whose row-major index in `shape` is `position`.
int64_t layoutIndex(const Layout *layout, const Shape *shape, int64_t position);

// Copies a box of elements. The buffer must not be a splat.
void bufferCopy(const Buffer *buffer, const Layout *to, const Constant *source, const Layout *from,
                const int64_t *sizes, int rank);

// A new buffer of this shape whose elements are read from `source` under a layout.
Buffer bufferGather(Arena *arena, const Shape *shape, const Constant *source, const Layout *from);
Buffer bufferTranspose(Arena *arena, const Constant *source, const Permutation *permutation);

#endif
