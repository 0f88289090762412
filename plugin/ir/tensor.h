// Ranked tensor types as plain data.
#ifndef TENSORMORPH_IR_TENSOR_H
#define TENSORMORPH_IR_TENSOR_H

#include <mlir-c/IR.h>
#include <stdbool.h>
#include <stdint.h>

enum { MaxRank = 8, DynamicSize = -1 };

// The element types whose values we read and write. Integers are signless.
typedef enum {
  ElementOther,
  ElementBool,
  ElementI8,
  ElementI16,
  ElementI32,
  ElementI64,
  ElementF16,
  ElementBF16,
  ElementF32,
} Element;

typedef struct {
  int rank;
  int64_t sizes[MaxRank]; // DynamicSize where unknown
} Shape;

typedef struct {
  Shape shape;
  Element element;
  MlirType elementType;
} Tensor;

Element elementOf(MlirType type);
bool isFloat(Element element);

// Zero for ElementOther; one for ElementBool, as in a buffer.
int elementBytes(Element element);

// False unless the type is a ranked tensor of at most MaxRank axes, without an encoding.
bool tensorOfType(MlirType type, Tensor *tensor);
bool tensorOf(MlirValue value, Tensor *tensor);
MlirType tensorType(const Shape *shape, MlirType elementType);
MlirType typeOfTensor(const Tensor *tensor);

// DynamicSize if an axis is dynamic or the count overflows.
int64_t elementCount(const Shape *shape);
bool shapesEqual(const Shape *a, const Shape *b);

// A tensor type with other elements. Any other type stays as it is.
MlirType withElement(MlirType type, MlirType element);

#endif
