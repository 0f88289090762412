// The one way to read a constant tensor. It refuses what it cannot read safely.
#ifndef TENSORMORPH_IR_CONSTANT_H
#define TENSORMORPH_IR_CONSTANT_H

#include "plugin/ir/tensor.h"
#include "plugin/tosa/stored.h"

// A view of bytes that the context owns. Constants are shared: never write through it.
typedef struct {
  Tensor tensor;
  int64_t count;
  const void *data; // holds one element if `splat`
  bool splat;
  bool bitPacked; // inline booleans: least significant bit first
} Constant;

// Reads a dense or dense_resource attribute. False for elided or short data and ElementOther.
bool constantOfAttribute(MlirAttribute attribute, Constant *constant);

// Reads the result of tosa.const or arith.constant. False also if the types differ (quantized).
bool constantOf(MlirValue value, Constant *constant);

// Like constantOf, but also for elements that can only be copied, such as i4, i48, ui8 and f8.
bool storedConstantOf(MlirValue value, Constant *constant);
bool storedConstantOfAttribute(MlirAttribute attribute, Constant *constant);

// The bytes of one element in a constant; zero if they cannot be stored.
int storedBytes(const Tensor *tensor);
int64_t constantBytes(const Constant *constant);

// Whether all elements have the same bits.
bool constantIsUniform(const Constant *constant);
bool uniformValueOf(MlirValue value, double *number);

// Whether two values are the same one, or constants with the same type and bits.
bool valuesIdentical(MlirValue a, MlirValue b);

Stored storedElements(const Constant *constant);

// An element by row-major index. Booleans read as 0 or 1, other integers as signed.
int64_t constantInteger(const Constant *constant, int64_t index);
double constantReal(const Constant *constant, int64_t index);

// Reads a tosa.const_shape and returns its length, or -1.
int shapeValues(MlirValue value, int64_t *values, int capacity);

#endif
