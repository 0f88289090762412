#include "plugin/rules/common/join.h"

#include "plugin/rules/common/growth.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

bool joinOperand(Arena *arena, MlirOperation concat, int operand, int axis, Join *join) {
  int count = opOperandCount(concat);
  *join = (Join){.axis = axis, .values = ARENA_NEW(arena, MlirValue, count), .count = count};
  for (int i = count - 1; i >= 0; i--) {
    join->values[i] = opOperand(opProducer(concat, i), operand);
    if (!tensorOf(join->values[i], &join->tensor))
      return false;
  }
  return true;
}

bool allIdentical(const Join *join) {
  for (int i = 1; i < join->count; i++)
    if (!valuesIdentical(join->values[0], join->values[i]))
      return false;
  return true;
}

static bool joinShapes(Join *join, bool broadcasts) {
  Shape *shape = &join->tensor.shape;
  *shape = sketchTensor(join->values[0]).shape;
  int64_t total = 0;
  for (int i = 0; i < join->count; i++) {
    Tensor part = sketchTensor(join->values[i]);
    if (part.shape.rank != shape->rank ||
        !mlirTypeEqual(part.elementType, join->tensor.elementType))
      return false;
    for (int axis = 0; axis < shape->rank; axis++) {
      int64_t size = part.shape.sizes[axis];
      if (axis != join->axis && broadcasts && shape->sizes[axis] == 1)
        shape->sizes[axis] = size;
      int64_t wanted = axis == join->axis ? join->lengths[i] : shape->sizes[axis];
      if (size != wanted && !(broadcasts && size == 1 && wanted != DynamicSize))
        return false;
    }
    total = total < 0 || join->lengths[i] < 0 ? DynamicSize : total + join->lengths[i];
  }
  shape->sizes[join->axis] = total;
  return true;
}

static bool planConstants(const Matcher *matcher, Join *join, bool broadcasts) {
  Replaced replaced = {0};
  for (int i = 0; i < join->count; i++) {
    Constant constant;
    if (!constantOf(join->values[i], &constant))
      return false;
    addReplaced(&replaced, join->values[i]);
  }
  return joinShapes(join, broadcasts) && elementCount(&join->tensor.shape) > 0 &&
         growthAllowed(matcher, &replaced,
                       (double)elementCount(&join->tensor.shape) *
                           elementBytes(join->tensor.element));
}

bool planJoin(Matcher *matcher, const int64_t *lengths, Join *join) {
  join->lengths = lengths;
  if (!lengths) {
    int64_t *own = ARENA_NEW(matcher->scratch, int64_t, join->count);
    for (int i = 0; i < join->count; i++)
      own[i] = sketchTensor(join->values[i]).shape.sizes[join->axis];
    join->lengths = own;
  }
  join->kind = planConstants(matcher, join, lengths != NULL) ? JoinConstants : JoinValues;
  if (join->kind == JoinConstants)
    return true;
  Element element = join->tensor.element;
  if ((element == ElementOther || element == ElementI16 || element == ElementI64) &&
      !mlirTypeEqual(join->tensor.elementType, sketchTensor(opResult(matcher->root)).elementType))
    return refuse(matcher,
                  "a concat of the operands' type needs a TOSA extension that the graph may lack");
  return joinShapes(join, false) || refuse(matcher, "the operands' shapes do not concatenate");
}

MlirValue buildJoin(Rewriter *rewriter, const Join *join) {
  if (join->kind == JoinShared)
    return join->values[0];
  if (join->kind == JoinValues) {
    Attribute axis = {"axis",
                      mlirIntegerAttrGet(mlirIntegerTypeGet(rewriter->at.context, 32), join->axis)};
    return createOp(rewriter, OpConcat, typeOfTensor(&join->tensor), join->values, join->count,
                    &axis, 1);
  }
  Elements elements = elementsCreate(rewriter->scratch, &join->tensor, false);
  Shape part = join->tensor.shape;
  Strides to = denseStrides(&part);
  for (int i = 0; i < join->count; i++) {
    Constant constant;
    constantOf(join->values[i], &constant);
    Strides from = denseStrides(&constant.tensor.shape);
    part.sizes[join->axis] = join->lengths[i];
    elementsCopy(&elements, &to, &constant, &from, part.sizes, part.rank);
    to.offset += join->lengths[i] * to.along[join->axis];
  }
  return createConstant(rewriter, &elements);
}
