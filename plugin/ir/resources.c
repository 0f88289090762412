#include "plugin/ir/resources.h"

#include "plugin/host/bridges.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

bool belongsInBlob(const Tensor *tensor, size_t size) {
  // Back ends disagree on how a blob holds elements of unusual widths.
  MlirType type = tensor->elementType;
  if (tensor->element == ElementBool ||
      (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) != 8U * storedBytes(tensor)))
    return false;
  bool integerVector = tensor->shape.rank == 1 && !isFloat(tensor->element);
  bool mayBeMisread = integerVector || tensor->element == ElementOther;
  return size > (mayBeMisread ? (size_t)SmallResourceBytes : ArenaSmallSize);
}

MlirAttribute constantAttribute(MlirOperation op) {
  if (opIs(op, "tosa.const"))
    return opAttribute(op, "values");
  return opIs(op, "arith.constant") ? opAttribute(op, "value") : mlirAttributeGetNull();
}

bool lacksData(MlirOperation op) {
  MlirAttribute values = constantAttribute(op);
  Tensor tensor;
  size_t size = 0;
  if (mlirAttributeIsNull(values) || !mlirAttributeIsADenseResourceElements(values))
    return false;
  if (!hostResourceBytes(values, &size))
    return true;
  return tensorOfType(mlirAttributeGetType(values), &tensor) &&
         (double)size < (double)elementCount(&tensor.shape) * elementBytes(tensor.element);
}

int64_t distinctConstantBytes(Arena *arena, MlirOperation root) {
  OpList ops = collectOps(arena, root, NULL);
  PointerMap counted = {0};
  int64_t bytes = 0;
  for (int i = 0; i < ops.count; i++) {
    MlirAttribute values = constantAttribute(ops.items[i]);
    Constant constant;
    if (mlirAttributeIsNull(values) || !storedConstantOfAttribute(values, &constant) ||
        pointerMapGet(&counted, constant.data) >= 0)
      continue;
    pointerMapSet(arena, &counted, constant.data, i);
    bytes += constantBytes(&constant);
  }
  return bytes;
}
