// Ranked tensor types as plain data.
#ifndef TENSORMORPH_IR_TENSOR_H
#define TENSORMORPH_IR_TENSOR_H

#include "plugin/tosa/types.h"
#include <mlir-c/IR.h>

typedef struct {
  Shape shape;
  Element element;
  MlirType elementType;
} Tensor;

Element elementOf(MlirType type);
MlirType scalarType(MlirContext context, Element element);

// False unless the type is a ranked tensor of at most MaxRank axes, without an encoding.
bool tensorOfType(MlirType type, Tensor *tensor);
bool tensorOf(MlirValue value, Tensor *tensor);
MlirType tensorType(const Shape *shape, MlirType elementType);
MlirType typeOfTensor(const Tensor *tensor);

// A tensor type with other elements. Any other type stays as it is.
MlirType withElement(MlirType type, MlirType element);

#endif
