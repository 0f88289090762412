// Where the elements of a tensor lie in memory.
//
// A layout writes an element's row-major index as a mixed-radix number and gives each digit a
// stride. It knows nothing of axes, so a reshape leaves it as it is, while a transpose, slice,
// broadcast or sliding window only rearranges digits. None of them has to move data.
#ifndef TENSORMORPH_KERNELS_IR_LAYOUT_H
#define TENSORMORPH_KERNELS_IR_LAYOUT_H

#include "plugin/support/numbers.h"
#include "plugin/tosa/types.h"

// Each digit is at least 2, so this is enough for the tensors that we take.
enum { MaxDigits = 40 };

typedef struct {
  int64_t size, stride; // the stride is in elements
} Digit;

typedef struct {
  int count;
  Digit digits[MaxDigits]; // outermost first
} Layout;

Layout stridedLayout(int64_t size, int64_t stride);

// Adds inner digits, merging them with the last one where that keeps the meaning.
void appendDigit(Layout *layout, int64_t size, int64_t stride);
void appendLayout(Layout *layout, const Layout *inner);

int64_t layoutSize(const Layout *layout);

// Counts a repeated element once.
int64_t distinctElements(const Layout *layout);

int64_t layoutOffset(const Layout *layout, int64_t index);
bool layoutsEqual(const Layout *a, const Layout *b);

// The same elements, each once, with the widest strides outermost.
Layout inMemoryOrder(const Layout *layout);

// A layout of one element has the digit {1, 1}.
Digit innermostDigit(const Layout *layout);

// Splits so that index = outer index * innerSize + inner index. False if a digit straddles that.
bool splitLayout(const Layout *layout, int64_t innerSize, Layout *outer, Layout *inner);

// One layout for each axis of the shape.
bool splitAxes(const Layout *layout, const Shape *shape, Layout *axes);

// One stride for each axis. False if an axis needs several digits.
bool axisStrides(const Layout *layout, const Shape *shape, int64_t *strides);

// The largest divisor of `run` such that aligned runs of that length stay in the innermost digit.
int64_t evenRun(const Layout *layout, int64_t run);

#endif
