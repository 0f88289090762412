// What a kernel computes, from which views into which. How it does so is in its schedule.
#ifndef TENSORMORPH_KERNELS_IR_KERNEL_H
#define TENSORMORPH_KERNELS_IR_KERNEL_H

#include "plugin/kernels/ir/constants.h"
#include "plugin/kernels/ir/program.h"
#include "plugin/kernels/ir/window.h"
#include "plugin/tosa/rounding.h"
#include "plugin/tosa/softmax.h"

// A convolution or a matrix product, which is a convolution with a window of one tap.
typedef struct {
  OpKind kind;
  Window window;
  Size columns;  // output channels
  Program input; // f32 or i8, NHWC
  View weights;  // [taps and input channels][columns], once or for each of the batch
  View bias;     // broadcast to the whole result; no buffer if there is none
  int64_t inputZero, weightZero;
  InputRounding rounding; // that is allowed
  // A phase of a transposed convolution gives only some of the result's rows.
  Layout resultRows;
  Size firstResultRow;
  Tail tail;
} Product;

// A window that keeps channels apart: depthwise convolution or pooling.
typedef struct {
  OpKind kind;
  Window window;
  int64_t multiplier; // output channels for each input channel
  View input;
  Size strides[4];    // of the input; the last is 1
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
  Size outer, length, inner;
  Program input;
  bool ignoreNan;
  Element place; // argmax: the type of its result
  Tail tail;
} Reduction;

// Nearest or bilinear resampling of NHWC images.
typedef struct {
  Size batch, channels;
  Resampling y, x;
  bool bilinear; // integers then come out as i32, scaled by both numerators
  View input;
  Tail tail;
} Resize;

// Rows of a table of [batch][rows][columns], at indices of [batch][count]. A gather finishes them.
// A scatter puts the updates there, in order. An index out of range is clamped.
typedef struct {
  Size batch, rows, count, columns;
  View table, indices, updates;
  OpKind combine; // OpUnknown replaces the old element
  Tail tail;
} Indexing;

// For each line of i32 keys, the places of the `count` smallest in rising order. It is stable.
typedef struct {
  Size lines, length, count;
  Program keys;
  Tail tail;
} Sort;

// softmax(scores(queries x transposed keys)) x values, for each of several matrices.
typedef struct {
  Size matrices, rows, keyCount;
  int64_t depth, width; // of a key and of a value. Without depth, the scores have no product
  Program queries, scores;
  View keys, values; // [matrix][key][element]
  EmptyRows emptyRows;
  // For each row, its first key that is not masked and the one after its last, which is zero if
  // all are. They have no buffer if there is no mask. `repeats` neighbouring matrices share them.
  View firstKeys, endKeys;
  Size repeats;
  InputRounding rounding;
  Tail tail;
} Attention;

typedef enum {
  KernelMap,
  KernelProduct,
  KernelChain,
  KernelReduction,
  KernelResize,
  KernelGather,
  KernelScatter,
  KernelSort,
  KernelAttention,
} KernelKind;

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
    Indexing indexing;
    Sort sort;
    Attention attention;
  };
} Kernel;

static inline Size depthOf(const Product *p) {
  return sizeMul(p->window.channels, p->window.y.taps * p->window.x.taps);
}

// Of one matrix.
static inline Size weightCount(const Product *p) { return sizeMul(depthOf(p), p->columns); }

static inline int64_t columnsOf(const Channelwise *op) {
  return known(op->window.channels) * op->multiplier;
}

// The elements that it writes. It must not run if there are none.
Size resultCount(const Kernel *kernel);

// Whether Winograd's algorithm fits the window, and has enough channels to share its transforms.
bool suitsWinograd(const Window *window, Size columns);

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
  const void *block;               // of the next kernel
  LIST_OF(struct Reach *) reaches; // of the masks seen so far
} Sequence;

// Appends an empty kernel for the caller to fill in. The kernels that feed it must come first.
Kernel *addKernel(Sequence *sequence, KernelKind kind);

void copyView(Sequence *sequence, const View *from, const View *to);

// A constant is copied at compile time, anything else by a kernel.
View denseCopy(Sequence *sequence, const View *view);

// The program's value in memory: the view that it merely reads, or a new dense one.
View materialize(Sequence *sequence, const Program *program);

// The same for a tensor of that shape, with one stride an axis and 1 for the last.
View materializeRows(Sequence *sequence, const Program *program, const Dims *shape, Size *strides);

#endif
