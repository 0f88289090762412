// Where the elements of a tensor lie in memory.
//
// A layout writes an element's row-major index as a mixed-radix number and gives each digit a
// stride. It knows nothing of axes, so a reshape leaves it as it is, while a transpose, slice,
// broadcast or sliding window only rearranges digits. None of them has to move data.
#ifndef TENSORMORPH_KERNELS_IR_LAYOUT_H
#define TENSORMORPH_KERNELS_IR_LAYOUT_H

#include "plugin/kernels/ir/size.h"

// Each digit is at least 2 or variable, so this is enough for the tensors that we take.
enum { MaxDigits = 48 };

typedef struct {
  Size size, stride; // the stride is in elements
} Digit;

typedef struct {
  int count;
  Digit digits[MaxDigits]; // outermost first
} Layout;

Layout layoutOfDigit(Digit digit);

// Add inner digits, merging them with the last one where that keeps the meaning.
void addDigit(Layout *layout, Digit digit);
void appendLayout(Layout *layout, const Layout *inner);

// These take sizes or integers.
#define stridedLayout(size, stride) layoutOfDigit((Digit){asSize(size), asSize(stride)})
#define appendDigit(layout, size, stride) addDigit(layout, (Digit){asSize(size), asSize(stride)})

Size layoutSize(const Layout *layout);
bool isKnownLayout(const Layout *layout);

// Counts a repeated element once.
Size distinctElements(const Layout *layout);

// For a known layout, or the first element of any.
int64_t layoutOffset(const Layout *layout, int64_t index);
bool layoutsEqual(const Layout *a, const Layout *b);

// The same elements, each once, with the widest strides outermost.
Layout inMemoryOrder(const Layout *layout);

// A layout of one element has the digit {1, 1}.
Digit innermostDigit(const Layout *layout);

// Splits so that index = outer index * innerSize + inner index. False if a digit straddles that.
bool splitLayout(const Layout *layout, Size innerSize, Layout *outer, Layout *inner);

// One layout for each axis of the shape.
bool splitAxes(const Layout *layout, const Dims *shape, Layout *axes);

// One stride for each axis. False if an axis needs several digits.
bool axisStrides(const Layout *layout, const Dims *shape, Size *strides);

// A large divisor of `run` such that aligned runs of that length stay in the innermost digit.
Size evenRun(const Layout *layout, Size run);

static inline bool isContiguous(const Layout *layout) {
  return sameSize(innermostDigit(layout).stride, 1);
}

#endif
