#include "plugin/ir/constant.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/op.h"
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

bool storedConstantOfAttribute(MlirAttribute attribute, Constant *constant) {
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
  return storedConstantOfAttribute(attribute, constant) && constant->tensor.element != ElementOther;
}

bool storedConstantOf(MlirValue value, Constant *constant) {
  MlirOperation op = definingOp(value);
  bool tosa = opIs(op, "tosa.const");
  if (!tosa && !opIs(op, "arith.constant"))
    return false;
  MlirAttribute values = opAttribute(op, tosa ? "values" : "value");
  return storedConstantOfAttribute(values, constant) &&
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

Stored storedElements(const Constant *constant) {
  return (Stored){constant->data, constant->tensor.element, constant->bitPacked};
}

int64_t constantInteger(const Constant *constant, int64_t index) {
  return storedInteger(storedElements(constant), constant->splat ? 0 : index);
}

double constantReal(const Constant *constant, int64_t index) {
  return storedReal(storedElements(constant), constant->splat ? 0 : index);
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
