// slice(slice(x))         ->  slice(x)
// slice(concat(a, b, c))  ->  slice(b), if it lies within b
// slice(pad(x))           ->  slice(x) if it takes no padding, pad(x) if it takes all of x
#include "plugin/rules/rule.h"

enum { RestOfAxis = -1 };

typedef struct {
  MlirOperation slice, producer;
  MlirValue input;
  int rank;
  int64_t starts[MaxRank], sizes[MaxRank];
  bool becomesPad;
  int64_t amounts[2 * MaxRank];
} Narrowing;

static bool readWindow(MlirOperation slice, int rank, int64_t *starts, int64_t *sizes) {
  if (shapeValues(opOperand(slice, 1), starts, MaxRank) != rank ||
      shapeValues(opOperand(slice, 2), sizes, MaxRank) != rank)
    return false;
  for (int axis = 0; axis < rank; axis++)
    if (starts[axis] < 0 || starts[axis] > INT32_MAX || sizes[axis] < RestOfAxis ||
        sizes[axis] > INT32_MAX)
      return false;
  return true;
}

static bool throughSlice(Narrowing *found) {
  int64_t starts[MaxRank], sizes[MaxRank];
  if (!readWindow(found->producer, found->rank, starts, sizes))
    return false;
  for (int axis = 0; axis < found->rank; axis++) {
    if (found->sizes[axis] == RestOfAxis && sizes[axis] != RestOfAxis)
      found->sizes[axis] = sizes[axis] - found->starts[axis];
    found->starts[axis] += starts[axis];
  }
  return true;
}

static bool throughConcat(Matcher *matcher, Narrowing *found) {
  int64_t axis = opInteger(found->producer, "axis");
  for (int i = 0; i < opOperandCount(found->producer); i++) {
    Tensor part;
    found->input = opOperand(found->producer, i);
    if (!tensorOf(found->input, &part) || part.shape.sizes[axis] == DynamicSize ||
        found->sizes[axis] == RestOfAxis)
      return false;
    if (found->starts[axis] < part.shape.sizes[axis])
      return found->starts[axis] + found->sizes[axis] <= part.shape.sizes[axis] ||
             refuse(matcher, "the slice crosses a seam of the concat");
    found->starts[axis] -= part.shape.sizes[axis];
  }
  return false;
}

static bool throughPad(Matcher *matcher, Narrowing *found) {
  Tensor input;
  if (!tensorOf(found->input, &input) ||
      shapeValues(opOperand(found->producer, 1), found->amounts, 2 * MaxRank) != 2 * found->rank)
    return false;
  bool takesPadding = false, dropsData = false;
  for (int axis = 0; axis < found->rank; axis++) {
    int64_t *pair = &found->amounts[axis + axis], size = input.shape.sizes[axis];
    if (size == DynamicSize || found->sizes[axis] == RestOfAxis) {
      if (pair[0] != 0 || pair[1] != 0)
        return false;
      dropsData |= found->starts[axis] != 0 || found->sizes[axis] != RestOfAxis;
      continue;
    }
    if (pair[0] < 0 || pair[1] < 0)
      return false;
    found->starts[axis] -= pair[0];
    pair[0] = -found->starts[axis];
    pair[1] = found->starts[axis] + found->sizes[axis] - size;
    takesPadding |= pair[0] > 0 || pair[1] > 0;
    dropsData |= pair[0] < 0 || pair[1] < 0;
  }
  found->becomesPad = takesPadding;
  return !takesPadding || !dropsData ||
         refuse(matcher,
                "the slice takes some padding and drops some data, so both ops are needed");
}

static bool match(Matcher *matcher, void *data) {
  Narrowing *found = data;
  found->slice = matcher->root;
  found->producer = opProducer(found->slice, 0);
  if (matcher->kind != OpSlice)
    return false;
  OpKind kind = opKind(found->producer);
  found->rank = sketchTensor(opOperand(found->slice, 0)).shape.rank;
  if ((kind != OpSlice && kind != OpConcat && kind != OpPad) || found->rank < 0 ||
      !readWindow(found->slice, found->rank, found->starts, found->sizes))
    return false;
  found->input = opOperand(found->producer, 0);
  if (kind == OpSlice)
    return throughSlice(found);
  return kind == OpConcat ? throughConcat(matcher, found) : throughPad(matcher, found);
}

static void build(const void *data, Rewriter *rewriter) {
  const Narrowing *found = data;
  MlirValue operands[3] = {found->input};
  if (found->becomesPad) {
    operands[1] = createShape(rewriter, found->amounts, 2 * found->rank);
    operands[2] = opOperand(found->producer, 2);
  } else {
    operands[1] = createShape(rewriter, found->starts, found->rank);
    operands[2] = createShape(rewriter, found->sizes, found->rank);
  }
  replaceOp(rewriter, found->slice,
            createOp(rewriter, found->becomesPad ? OpPad : OpSlice, opResultType(found->slice),
                     operands, 3, NULL, 0));
}

const Rule sliceThroughRule = {
    .name = "slice-through",
    .summary = "the slice now reads what its producer read",
    .roots = TraitMovement,
    .matchSize = sizeof(Narrowing),
    .match = match,
    .build = build,
};
