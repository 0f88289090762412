#include "plugin/ir/constant.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/op.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

bool constantOfAttribute(MlirAttribute attribute, Constant *constant) {
  bool resource = mlirAttributeIsADenseResourceElements(attribute);
  *constant = (Constant){0};
  if ((!resource && !mlirAttributeIsADenseElements(attribute)) ||
      !tensorOfType(mlirAttributeGetType(attribute), &constant->tensor))
    return false;
  constant->count = elementCount(&constant->tensor.shape);
  size_t width = (size_t)elementBytes(constant->tensor.element);
  if (constant->count <= 0 || width == 0)
    return false;
  if (resource) {
    size_t size = 0;
    constant->data = hostResourceBytes(attribute, &size);
    return constant->data && size % width == 0 && size / width == (size_t)constant->count;
  }
  constant->data = mlirDenseElementsAttrGetRawData(attribute);
  constant->splat = mlirDenseElementsAttrIsSplat(attribute);
  constant->bitPacked = constant->tensor.element == ElementBool;
  return true;
}

bool constantOf(MlirValue value, Constant *constant) {
  MlirOperation op = definingOp(value);
  bool tosa = opIs(op, "tosa.const");
  if (!tosa && !opIs(op, "arith.constant"))
    return false;
  MlirAttribute values = opAttribute(op, tosa ? "values" : "value");
  return constantOfAttribute(values, constant) &&
         mlirTypeEqual(mlirAttributeGetType(values), mlirValueGetType(value));
}

// Blobs may be unaligned, hence memcpy.
static int64_t readBits(const Constant *constant, int64_t index) {
  union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
  } bits;
  int64_t position = constant->splat ? 0 : index;
  const unsigned char *bytes = constant->data;
  if (constant->bitPacked)
    return (bytes[position / 8] >> (position % 8)) & 1;
  switch (elementBytes(constant->tensor.element)) {
  case 1:
    memcpy(&bits, bytes + position, 1);
    return bits.i8;
  case 2:
    memcpy(&bits, bytes + (2 * position), 2);
    return bits.i16;
  case 4:
    memcpy(&bits, bytes + (4 * position), 4);
    return bits.i32;
  default:
    memcpy(&bits, bytes + (8 * position), 8);
    return bits.i64;
  }
}

int64_t constantInteger(const Constant *constant, int64_t index) {
  int64_t bits = readBits(constant, index);
  return constant->tensor.element == ElementBool ? bits != 0 : bits;
}

static double halfToReal(uint32_t bits) {
  int exponent = (int)(bits >> 10) & 31;
  int fraction = (int)bits & 1023;
  double magnitude = ldexp(exponent ? fraction + 1024 : 2 * fraction, exponent - 25);
  if (exponent == 31)
    magnitude = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -magnitude : magnitude;
}

double constantReal(const Constant *constant, int64_t index) {
  Element element = constant->tensor.element;
  if (!isFloat(element))
    return (double)constantInteger(constant, index);
  uint32_t bits = (uint32_t)readBits(constant, index);
  if (element == ElementF16)
    return halfToReal(bits);
  if (element == ElementBF16)
    bits <<= 16;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

int shapeValues(MlirValue value, int64_t *values, int capacity) {
  MlirOperation op = definingOp(value);
  if (!opIs(op, "tosa.const_shape"))
    return -1;
  MlirAttribute list = opAttribute(op, "values");
  int64_t count = mlirElementsAttrGetNumElements(list);
  if (!mlirAttributeIsADenseElements(list) || count > capacity)
    return -1;
  for (int i = 0; i < count; i++)
    values[i] = (int64_t)mlirDenseElementsAttrGetIndexValue(list, i);
  return (int)count;
}
