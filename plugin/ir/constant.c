#include "plugin/ir/constant.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/op.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

int storedBytes(const Tensor *tensor) {
  MlirType type = tensor->elementType;
  if (tensor->element != ElementOther)
    return elementBytes(tensor->element);
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 1)
    return (int)(mlirIntegerTypeGetWidth(type) + 7) / 8;
  if (mlirTypeIsAFloat(type) && mlirFloatTypeGetWidth(type) % 8 == 0)
    return (int)mlirFloatTypeGetWidth(type) / 8;
  return 0;
}

static bool readAttribute(MlirAttribute attribute, Constant *constant) {
  bool resource = mlirAttributeIsADenseResourceElements(attribute);
  *constant = (Constant){0};
  if ((!resource && !mlirAttributeIsADenseElements(attribute)) ||
      !tensorOfType(mlirAttributeGetType(attribute), &constant->tensor))
    return false;
  constant->count = elementCount(&constant->tensor.shape);
  size_t width = (size_t)storedBytes(&constant->tensor);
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

bool constantOfAttribute(MlirAttribute attribute, Constant *constant) {
  return readAttribute(attribute, constant) && constant->tensor.element != ElementOther;
}

bool storedConstantOf(MlirValue value, Constant *constant) {
  MlirOperation op = definingOp(value);
  bool tosa = opIs(op, "tosa.const");
  if (!tosa && !opIs(op, "arith.constant"))
    return false;
  MlirAttribute values = opAttribute(op, tosa ? "values" : "value");
  return readAttribute(values, constant) &&
         mlirTypeEqual(mlirAttributeGetType(values), mlirValueGetType(value));
}

bool constantOf(MlirValue value, Constant *constant) {
  return storedConstantOf(value, constant) && constant->tensor.element != ElementOther;
}

int64_t constantBytes(const Constant *constant) {
  return (constant->splat ? 1 : constant->count) * storedBytes(&constant->tensor);
}

bool constantIsUniform(const Constant *constant) {
  if (constant->splat || constant->bitPacked)
    return constant->splat; // MLIR stores equal inline elements as a splat
  size_t width = (size_t)storedBytes(&constant->tensor);
  const char *bytes = constant->data;
  return memcmp(bytes, bytes + width, (constant->count - 1) * width) == 0;
}

bool uniformValueOf(MlirValue value, double *number) {
  Constant constant;
  if (!constantOf(value, &constant) || !constantIsUniform(&constant))
    return false;
  *number = constantReal(&constant, 0);
  return true;
}

bool valuesIdentical(MlirValue a, MlirValue b) {
  if (mlirValueEqual(a, b))
    return true;
  if (!mlirTypeEqual(mlirValueGetType(a), mlirValueGetType(b)))
    return false;
  if (opIs(definingOp(a), "tosa.const_shape") && opIs(definingOp(b), "tosa.const_shape"))
    return mlirAttributeEqual(opAttribute(definingOp(a), "values"),
                              opAttribute(definingOp(b), "values"));
  Constant x, y;
  if (!storedConstantOf(a, &x) || !storedConstantOf(b, &y))
    return false;
  if (x.bitPacked || y.bitPacked)
    return x.data == y.data; // inline attributes are uniqued
  if (x.splat || y.splat)
    return constantIsUniform(&x) && constantIsUniform(&y) &&
           memcmp(x.data, y.data, (size_t)storedBytes(&x.tensor)) == 0;
  return memcmp(x.data, y.data, (size_t)constantBytes(&x)) == 0;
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
