// The elements of a constant that is being computed.
#ifndef TENSORMORPH_IR_ELEMENTS_H
#define TENSORMORPH_IR_ELEMENTS_H

#include "plugin/ir/constant.h"
#include "plugin/ir/permutation.h"
#include "plugin/support/arena.h"

// No rewrite makes a constant with more distinct elements than this.
enum { MaxConstantElements = 1 << 29 };

// Nor does one write out a larger splat.
enum { MaxSplatElements = 1 << 24 };

typedef struct {
  Tensor tensor;
  int64_t count; // stored elements: one for a splat
  void *data;    // a boolean takes one byte
} Elements;

// The shape must be static. The elements are not initialized.
Elements elementsCreate(Arena *arena, const Tensor *tensor, bool splat);
Constant elementsAsConstant(const Elements *elements);

// An integer is truncated; a real is rounded to nearest, ties to even.
void elementsSetInteger(const Elements *elements, int64_t index, int64_t value);
void elementsSetReal(const Elements *elements, int64_t index, double value);

// Whether a value stays finite in a float type, or lies in the range of an integer type.
bool fitsElement(Element element, double value);

// Maps coordinates to an element's index. Tiling takes two axes for each one.
typedef struct {
  int64_t offset;
  int64_t along[2 * MaxRank];
} Strides;

// Row-major. Unit axes have stride zero, so that they broadcast.
Strides denseStrides(const Shape *shape);

// The index under `strides` of the element whose row-major index in `shape` is `position`.
int64_t stridedIndex(const Strides *strides, const Shape *shape, int64_t position);

// Copies a box of elements. A splat takes only a box of rank 0.
void elementsCopy(const Elements *elements, const Strides *to, const Constant *source,
                  const Strides *from, const int64_t *sizes, int rank);

Elements elementsTranspose(Arena *arena, const Constant *source, const Permutation *permutation);

#endif
