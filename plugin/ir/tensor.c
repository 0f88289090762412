#include "plugin/ir/tensor.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

Element elementOf(MlirType type) {
  if (mlirTypeIsAF32(type))
    return ElementF32;
  if (mlirTypeIsAF16(type))
    return ElementF16;
  if (mlirTypeIsABF16(type))
    return ElementBF16;
  if (!mlirTypeIsAInteger(type) || !mlirIntegerTypeIsSignless(type))
    return ElementOther;
  switch (mlirIntegerTypeGetWidth(type)) {
  case 1:
    return ElementBool;
  case 8:
    return ElementI8;
  case 16:
    return ElementI16;
  case 32:
    return ElementI32;
  case 64:
    return ElementI64;
  default:
    return ElementOther;
  }
}

MlirType scalarType(MlirContext context, Element element) {
  if (element == ElementF32)
    return mlirF32TypeGet(context);
  if (isFloat(element))
    return element == ElementF16 ? mlirF16TypeGet(context) : mlirBF16TypeGet(context);
  return mlirIntegerTypeGet(context, element == ElementBool ? 1 : 8 * elementBytes(element));
}

bool tensorOfType(MlirType type, Tensor *tensor) {
  if (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) > MaxRank ||
      !mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)))
    return false;
  MlirType elementType = mlirShapedTypeGetElementType(type);
  *tensor = (Tensor){.shape.rank = (int)mlirShapedTypeGetRank(type),
                     .element = elementOf(elementType),
                     .elementType = elementType};
  for (int axis = 0; axis < tensor->shape.rank; axis++)
    tensor->shape.sizes[axis] =
        mlirShapedTypeIsDynamicDim(type, axis) ? DynamicSize : mlirShapedTypeGetDimSize(type, axis);
  return true;
}

bool tensorOf(MlirValue value, Tensor *tensor) {
  return tensorOfType(mlirValueGetType(value), tensor);
}

MlirType tensorType(const Shape *shape, MlirType elementType) {
  int64_t sizes[MaxRank];
  for (int axis = 0; axis < shape->rank; axis++)
    sizes[axis] =
        shape->sizes[axis] == DynamicSize ? mlirShapedTypeGetDynamicSize() : shape->sizes[axis];
  return mlirRankedTensorTypeGet(shape->rank, sizes, elementType, mlirAttributeGetNull());
}

MlirType typeOfTensor(const Tensor *tensor) {
  return tensorType(&tensor->shape, tensor->elementType);
}

MlirType withElement(MlirType type, MlirType element) {
  Tensor tensor;
  return tensorOfType(type, &tensor) ? tensorType(&tensor.shape, element) : type;
}
