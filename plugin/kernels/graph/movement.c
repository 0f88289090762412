#include "plugin/kernels/graph/movement.h"

#include "plugin/kernels/nests/map.h"

static int listOperand(const Node *node, int operand, int64_t *values) {
  return shapeValues(mlirOperationGetOperand(node->op, operand), values, 2 * MaxRank);
}

// The verifier lets some slices, pads and concats through whose shapes do not add up.
static bool fits(const Shape *part, const int64_t *starts, const Shape *whole) {
  if (part->rank != whole->rank)
    return false;
  for (int axis = 0; axis < whole->rank; axis++)
    if (starts[axis] < 0 || starts[axis] > whole->sizes[axis] - part->sizes[axis])
      return false;
  return true;
}

static bool isMultiple(const Shape *tiled, const Shape *shape) {
  for (int axis = 0; axis < shape->rank; axis++)
    if (tiled->sizes[axis] % shape->sizes[axis] != 0)
      return false;
  return tiled->rank == shape->rank;
}

static Role joinRole(const Node *node) {
  if (opIs(node->op, "tosa.pad") && !hasConstant(node, 2))
    return RoleForeign;
  int64_t starts[MaxRank], last = joinedCount(node) - 1;
  joinStarts(node, (int)last, starts);
  return fits(&node->inputs[last]->tensor.shape, starts, &node->tensor.shape) ? RoleJoin
                                                                              : RoleForeign;
}

Role movementRole(const Node *node) {
  MlirOperation op = node->op;
  const Node *input = node->inputs[0];
  if (!input || input->tensor.element != node->tensor.element)
    return RoleForeign;
  if (opIs(op, "tosa.concat") || opIs(op, "tosa.pad"))
    return joinRole(node);
  bool taken = false;
  if (opIs(op, "tosa.slice")) {
    int64_t starts[2 * MaxRank];
    taken = listOperand(node, 1, starts) == input->tensor.shape.rank &&
            fits(&node->tensor.shape, starts, &input->tensor.shape);
  } else if (opIs(op, "tosa.tile")) {
    taken = isMultiple(&node->tensor.shape, &input->tensor.shape);
  } else if (keepsOrder(node) || opIs(op, "tosa.transpose") || opIs(op, "tosa.reverse")) {
    taken = sizeOf(node) == sizeOf(input);
  }
  return taken ? RoleView : RoleForeign;
}

bool keepsOrder(const Node *node) {
  return opIs(node->op, "tosa.reshape") || opIs(node->op, "tosa.identity");
}

int joinedCount(const Node *join) { return opIs(join->op, "tosa.pad") ? 1 : join->inputCount; }

void joinStarts(const Node *join, int input, int64_t *starts) {
  int64_t padding[MaxRank][2] = {0};
  bool pad = opIs(join->op, "tosa.pad");
  if (pad)
    listOperand(join, 1, (int64_t *)padding);
  for (int axis = 0; axis < MaxRank; axis++)
    starts[axis] = padding[axis][0];
  for (int i = 0; i < input; i++) {
    int64_t axis = opInteger(join->op, "axis");
    starts[axis] += join->inputs[i]->tensor.shape.sizes[axis];
  }
}

static bool rearrange(const Node *node, View *view) {
  const Shape *shape = &node->inputs[0]->tensor.shape;
  int64_t list[2 * MaxRank];
  if (opIs(node->op, "tosa.transpose")) {
    opIntegers(node->op, "perms", list, MaxRank);
    return transposeView(view, shape, list);
  }
  if (opIs(node->op, "tosa.slice")) {
    listOperand(node, 1, list);
    return sliceView(view, shape, list, &node->tensor.shape);
  }
  if (opIs(node->op, "tosa.reverse"))
    return shape->rank == 0 || reverseView(view, shape, (int)opInteger(node->op, "axis"));
  return tileView(view, shape, &node->tensor.shape);
}

View lowerView(const Site *site, const Node *node) {
  View view = node->inputs[0]->view;
  if (!rearrange(node, &view)) {
    view = denseCopy(site, &view);
    rearrange(node, &view);
  }
  return view;
}

// Each axis in turn loses the slabs before and after the data.
static void fillBorder(const Site *site, const Node *pad) {
  const Shape *data = &pad->inputs[0]->tensor.shape, *whole = &pad->tensor.shape;
  int64_t dataStarts[MaxRank], starts[MaxRank] = {0};
  joinStarts(pad, 0, dataStarts);
  Shape slab = *whole;
  for (int axis = 0; axis < whole->rank; axis++) {
    int64_t dataEnd = dataStarts[axis] + data->sizes[axis];
    for (int side = 0; side < 2; side++) {
      starts[axis] = side ? dataEnd : 0;
      slab.sizes[axis] = side ? whole->sizes[axis] - dataEnd : dataStarts[axis];
      if (slab.sizes[axis] == 0)
        continue;
      View border = pad->view, value = pad->inputs[2]->view;
      sliceView(&border, whole, starts, &slab);
      value.layout = stridedLayout(elementCount(&slab), 0);
      copyView(site, &value, &border);
    }
    starts[axis] = dataStarts[axis];
    slab.sizes[axis] = data->sizes[axis];
  }
}

void lowerJoin(const Site *site, const Node *join) {
  for (int i = 0; i < joinedCount(join); i++) {
    View part = joinedPart(join, i);
    if (!viewsEqual(&part, &join->inputs[i]->view))
      copyView(site, &join->inputs[i]->view, &part);
  }
  if (opIs(join->op, "tosa.pad"))
    fillBorder(site, join);
}
