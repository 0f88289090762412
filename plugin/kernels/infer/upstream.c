// The shapes of the tensor dialect's results, and the integers that they are given in.
#include "plugin/kernels/infer/walker.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/function.h"
#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static bool operandScalar(const Walker *w, int operand, Size *size) {
  return scalarOf(w->shapes, opOperand(w->op, operand), size);
}

bool inferScalar(Walker *w, Size *value) {
  static const struct {
    const char *name;
    Size (*apply)(Size a, Size b);
    bool divides;
  } rules[] = {
      {"arith.addi", sumOfSizes, false},        {"arith.subi", differenceOfSizes, false},
      {"arith.muli", productOfSizes, false},    {"arith.minsi", leastOfSizes, false},
      {"arith.maxsi", greatestOfSizes, false},  {"arith.floordivsi", quotientOfSizes, true},
      {"arith.ceildivsi", ceilingOfSizes, true}};
  Size a, b;
  Dims dims;
  if (mlirTypeIsAShaped(opResultType(w->op)))
    return false;
  if (opIs(w->op, "arith.index_cast"))
    return operandScalar(w, 0, value);
  if (opIs(w->op, "tensor.dim")) {
    if (!operandDims(w, 0, &dims) || !operandScalar(w, 1, &a) || !atMost(0, a) ||
        !atMost(a, dims.rank - 1) || !isKnown(a))
      return false;
    *value = dims.sizes[known(a)];
    return true;
  }
  for (int i = 0; i < COUNT_OF(rules); i++) {
    if (!opIs(w->op, rules[i].name) || !operandScalar(w, 0, &a) || !operandScalar(w, 1, &b))
      continue;
    if (rules[i].divides && !atMost(1, b)) {
      if (!w->strict || isLocal(b))
        return false;
      requireAtMost(w, sized(1), b);
    }
    *value = rules[i].apply(a, b);
    return true;
  }
  return false;
}

// The numbers of an attribute, with the op's next operands for those that it leaves open.
static bool mixedList(const Shapes *shapes, MlirOperation op, const char *name, int *operand,
                      Dims *list) {
  int64_t numbers[MaxRank];
  list->rank = opIntegers(op, name, numbers, MaxRank);
  for (int i = 0; i < list->rank; i++) {
    list->sizes[i] = sized(smaller(numbers[i], INT64_C(1) << 40));
    if (mlirShapedTypeIsDynamicSize(numbers[i]) &&
        !scalarOf(shapes, opOperand(op, (*operand)++), &list->sizes[i]))
      return false;
  }
  return list->rank >= 0;
}

static int tensorOperands(MlirOperation op) { return opIs(op, "tensor.insert_slice") ? 2 : 1; }

bool boxOf(const Shapes *shapes, MlirOperation op, Box *box) {
  int operand = tensorOperands(op);
  Dims starts, strides;
  MlirValue part = operand == 2 ? opOperand(op, 0) : opResult(op);
  if (!mixedList(shapes, op, "static_offsets", &operand, &starts) ||
      !mixedList(shapes, op, "static_sizes", &operand, &box->dims) ||
      !mixedList(shapes, op, "static_strides", &operand, &strides) ||
      mlirShapedTypeGetRank(mlirValueGetType(part)) != starts.rank)
    return false;
  for (int axis = 0; axis < starts.rank; axis++) {
    box->starts[axis] = starts.sizes[axis];
    if (!sameSize(strides.sizes[axis], 1))
      return false;
  }
  return true;
}

// An offset that is only known where it is used, such as a loop's counter, is a symbol of its own.
static void nameOffsets(Walker *w) {
  int offsets =
      mlirDenseI32ArrayGetElement(opAttribute(w->op, "operandSegmentSizes"), tensorOperands(w->op));
  for (int i = 0; i < offsets; i++) {
    MlirValue offset = opOperand(w->op, tensorOperands(w->op) + i);
    if (!scalarOf(w->shapes, offset, &(Size){0}))
      setScalar(w->shapes, offset,
                addSymbol(w->shapes, (Symbol){"offset", 0, INT32_MAX, .local = true},
                          (Source){.value = offset}));
  }
}

static bool boxed(Walker *w, Dims *result) {
  nameOffsets(w);
  bool inserts = tensorOperands(w->op) == 2;
  Dims whole, part;
  Box box;
  if (!operandDims(w, inserts, &whole) || !boxOf(w->shapes, w->op, &box))
    return inserts && operandDims(w, 1, result);
  for (int axis = 0; axis < whole.rank; axis++) {
    requireAtMost(w, sized(0), box.starts[axis]);
    requireAtMost(w, sizeAdd(box.starts[axis], box.dims.sizes[axis]), whole.sizes[axis]);
    if (inserts && operandDims(w, 0, &part))
      meet(w, part.sizes[axis], box.dims.sizes[axis]);
  }
  *result = inserts ? whole : box.dims;
  return true;
}

// The last operands give the dynamic sizes.
static bool fromOperands(Walker *w, Dims *result) {
  Tensor type;
  int operand = opIs(w->op, "tensor.splat");
  if (!tensorOf(opResult(w->op), &type))
    return false;
  result->rank = type.shape.rank;
  for (int axis = 0; axis < result->rank; axis++) {
    result->sizes[axis] = sized(type.shape.sizes[axis]);
    if (type.shape.sizes[axis] == DynamicSize && !operandScalar(w, operand++, &result->sizes[axis]))
      return false;
  }
  return true;
}

static bool listedSizes(const Walker *w, MlirValue list, Dims *result) {
  MlirOperation op = definingOp(list);
  Constant constant;
  bool isConstant = constantOf(list, &constant);
  if (!isConstant && !opIs(op, "tensor.from_elements"))
    return false;
  int64_t count = isConstant ? constant.count : opOperandCount(op);
  result->rank = (int)smaller(count, MaxRank);
  for (int axis = 0; axis < result->rank; axis++) {
    if (isConstant)
      result->sizes[axis] = sized(smaller(constantInteger(&constant, axis), INT64_C(1) << 40));
    else if (!scalarOf(w->shapes, opOperand(op, axis), &result->sizes[axis]))
      return false;
  }
  return count <= MaxRank;
}

static bool reshaped(Walker *w, Dims *result) {
  Dims input;
  if (!listedSizes(w, opOperand(w->op, 1), result) || !isTame(countOf(result)))
    return false;
  if (sameShape(w, &input))
    meet(w, countOf(&input), countOf(result));
  return true;
}

static bool padded(Walker *w, Dims *result) {
  Dims low = {0}, high = {0};
  int operand = 1;
  if (!sameShape(w, result) || !mixedList(w->shapes, w->op, "static_low", &operand, &low) ||
      !mixedList(w->shapes, w->op, "static_high", &operand, &high))
    return false;
  for (int axis = 0; axis < result->rank; axis++) {
    requireAtMost(w, sized(0), low.sizes[axis]);
    requireAtMost(w, sized(0), high.sizes[axis]);
    result->sizes[axis] = sizeAdd(result->sizes[axis], sizeAdd(low.sizes[axis], high.sizes[axis]));
  }
  return true;
}

static bool likeDestination(Walker *w, Dims *result) { return operandDims(w, 1, result); }

static bool converted(Walker *w, Dims *result) {
  return opOperandCount(w->op) == 1 && sameShape(w, result);
}

ShapeRule *upstreamRule(MlirOperation op) {
  static const struct {
    const char *name;
    ShapeRule *rule;
  } rules[] = {{"tensor.extract_slice", boxed},
               {"tensor.insert_slice", boxed},
               {"tensor.reshape", reshaped},
               {"tensor.splat", fromOperands},
               {"tensor.empty", fromOperands},
               {"tensor.generate", fromOperands},
               {"tensor.pad", padded},
               {"tensor.insert", likeDestination},
               {"tensor.bitcast", sameShape},
               {"bufferization.alloc_tensor", converted},
               {"builtin.unrealized_conversion_cast", converted}};
  for (int i = 0; !isTosa(op) && i < COUNT_OF(rules); i++)
    if (opIs(op, rules[i].name))
      return rules[i].rule;
  return NULL;
}
