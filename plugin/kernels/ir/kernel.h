// What a kernel computes, from which views into which. How it does so is in its schedule.
#ifndef TENSORMORPH_KERNELS_IR_KERNEL_H
#define TENSORMORPH_KERNELS_IR_KERNEL_H

#include "plugin/kernels/ir/constants.h"
#include "plugin/kernels/ir/program.h"
#include "plugin/kernels/ir/window.h"

// A convolution or a matrix product, which is a convolution with a window of one tap.
typedef struct {
  OpKind kind;
  Window window;
  int64_t columns; // output channels
  Program input;   // f32 or i8, NHWC
  View weights;    // [taps and input channels][columns], once or for each of the batch
  View bias;       // broadcast to the whole result; no buffer if there is none
  int64_t inputZero, weightZero;
  // A phase of a transposed convolution gives only some of the result's rows.
  Layout resultRows;
  int64_t firstResultRow;
  Tail tail;
} Product;

// A window that keeps channels apart: depthwise convolution or pooling.
typedef struct {
  OpKind kind;
  Window window;
  int64_t multiplier; // output channels for each input channel
  View input;
  int64_t strides[4]; // of the input; the last is 1
  View weights, bias; // [taps][output channels], and broadcast to the whole result
  int64_t inputZero, weightZero, outputZero;
  bool ignoreNan;
  Tail tail;
} Channelwise;

// Integer products of a depthwise convolution are summed as floats, exactly for this many taps.
enum { MostIntegerTaps = 256 };

// A channelwise window, row by row, with the convolutions before and after it. Each link's input is
// the dense output of the one before, which never exists whole: its live rows stay in the cache.
typedef struct {
  const Product *before; // may be null
  Channelwise middle;
  const Product *after; // pointwise; may be null
} Chain;

// The input is read as [outer][length][inner].
typedef struct {
  OpKind kind;
  int64_t outer, length, inner;
  Program input;
  bool ignoreNan;
  Tail tail;
} Reduction;

// Nearest or bilinear resampling of NHWC images.
typedef struct {
  int64_t batch, channels;
  Resampling y, x;
  bool bilinear; // integers then come out as i32, scaled by both numerators
  View input;
  Tail tail;
} Resize;

typedef enum { KernelMap, KernelProduct, KernelChain, KernelReduction, KernelResize } KernelKind;

// Numbers of values in the IR.
typedef struct {
  int place;    // the kernel goes before this one's op
  int location; // and takes this one's location
} Origin;

typedef struct {
  KernelKind kind;
  Origin origin;
  union {
    Tail map; // elementwise work, copies and transposes
    Product product;
    Chain chain;
    Reduction reduction;
    Resize resize;
  };
} Kernel;

static inline int64_t depthOf(const Product *p) {
  return p->window.y.taps * p->window.x.taps * p->window.channels;
}

static inline int64_t columnsOf(const Channelwise *op) {
  return op->window.channels * op->multiplier;
}

// Whether Winograd's algorithm fits the window, and has enough channels to share its transforms.
bool suitsWinograd(const Window *window, int64_t columns);

// A buffer that takes the place of a value in the IR.
typedef struct {
  Buffer *buffer;
  int origin;
} Export;

// Kernels in the order in which they run.
typedef struct {
  Arena *arena;
  Constants *constants;
  Origin origin; // of the next kernel
  LIST_OF(const Kernel *) kernels;
  LIST_OF(Export) exports;
} Sequence;

// Appends an empty kernel for the caller to fill in. The kernels that feed it must come first.
Kernel *addKernel(Sequence *sequence, KernelKind kind);

void copyView(Sequence *sequence, const View *from, const View *to);

// A constant is copied at compile time, anything else by a kernel.
View denseCopy(Sequence *sequence, const View *view);

// The program's value in memory: the view that it merely reads, or a new dense one.
View materialize(Sequence *sequence, const Program *program);

// The same for a tensor of that shape, with one stride an axis and 1 for the last.
View materializeRows(Sequence *sequence, const Program *program, const Shape *shape,
                     int64_t *strides);

#endif
