// The infer step: every dynamic size gets an expression in the sizes of the function's arguments.
// It leaves the IR as it is.
#ifndef TENSORMORPH_KERNELS_INFER_INFER_H
#define TENSORMORPH_KERNELS_INFER_INFER_H

#include "plugin/ir/op.h"
#include "plugin/kernels/ir/size.h"

// Where a symbol's value is found: (an axis of the tensor - shift) / scale, or the integer itself.
typedef struct {
  MlirValue value;
  int axis;
  int64_t scale, shift;
} Source;

// low <= high
typedef struct {
  Size low, high;
  const char *message;
} Requirement;

typedef struct {
  bool known;
  Dims dims; // an integer's value is the only size
} Fact;

// What a function needs of its arguments' sizes, in the order in which to check it.
typedef struct {
  MlirOperation function;
  LIST_OF(Requirement) requirements;
  LIST_OF(Dims) tensors; // one of each variable count
  LIST_OF(Fact) results;
} Contract;

// Start with the algebra's arena.
typedef struct {
  Algebra algebra;
  bool checked;    // callers of public functions have their sizes checked first
  bool overflowed; // code was written for a size that had no value
  LIST_OF(Source) sources;
  LIST_OF(Contract *) contracts;
  PointerMap positions;
  LIST_OF(Fact) facts;
  PointerMap exact; // ops whose sizes are equal where they meet, and assertions that are kept here
} Shapes;

// False, with an error, for a damaged tensormorph.sizes.
bool inferSizes(Shapes *shapes, MlirOperation function);

bool dimsOf(const Shapes *shapes, MlirValue tensor, Dims *dims);
bool scalarOf(const Shapes *shapes, MlirValue integer, Size *size);
void setDims(Shapes *shapes, MlirValue tensor, const Dims *dims);
void setScalar(Shapes *shapes, MlirValue integer, Size size);
void copyDims(Shapes *shapes, MlirValue from, MlirValue to);

// For a value that goes, since a new one may get its address.
void forgetValue(Shapes *shapes, MlirValue value);

// The part that a tensor.extract_slice or insert_slice names. False unless it has unit strides and
// keeps the rank.
typedef struct {
  Size starts[MaxRank];
  Dims dims;
} Box;
bool boxOf(const Shapes *shapes, MlirOperation op, Box *box);

// A call that stands for an op which TOSA lacks names it in this attribute.
#define STANDS_FOR_ATTRIBUTE "tensormorph.kernel_for"

// The op's name, or "".
const char *callStandsFor(MlirOperation op);

#endif
