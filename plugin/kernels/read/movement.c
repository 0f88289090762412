// Reads the ops that only move data.
#include "plugin/kernels/read/readers.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"

// The verifier lets some slices, pads and concats through whose shapes do not add up.
static bool fits(const Shape *part, const int64_t *starts, const Shape *whole) {
  if (part->rank != whole->rank)
    return false;
  for (int axis = 0; axis < whole->rank; axis++)
    if (starts[axis] < 0 || starts[axis] > whole->sizes[axis] - part->sizes[axis])
      return false;
  return true;
}

bool readReshape(const Reading *r, Node *node) {
  (void)r;
  return sizeOf(node) == sizeOf(node->inputs[0]);
}

bool readTranspose(const Reading *r, Node *node) {
  opIntegers(r->op, "perms", node->movement.list, MaxRank);
  return readReshape(r, node);
}

bool readReverse(const Reading *r, Node *node) {
  node->movement.axis = (int)opInteger(r->op, "axis");
  return readReshape(r, node);
}

bool readSlice(const Reading *r, Node *node) {
  const Shape *whole = &node->inputs[0]->shape;
  return shapeValues(opOperand(r->op, 1), node->movement.list, MaxRank) == whole->rank &&
         fits(&node->shape, node->movement.list, whole);
}

bool readTile(const Reading *r, Node *node) {
  (void)r;
  const Shape *shape = &node->inputs[0]->shape;
  if (node->shape.rank != shape->rank)
    return false;
  for (int axis = 0; axis < shape->rank; axis++)
    if (node->shape.sizes[axis] % shape->sizes[axis] != 0)
      return false;
  return true;
}

static bool inputsFit(const Node *join) {
  int64_t starts[MaxRank];
  for (int i = 0; i < joinedCount(join); i++) {
    joinStarts(join, i, starts);
    if (!fits(&join->inputs[i]->shape, starts, &join->shape))
      return false;
  }
  return true;
}

bool readConcat(const Reading *r, Node *node) {
  int axis = node->movement.axis = (int)opInteger(r->op, "axis");
  int64_t *starts = node->movement.starts = ARENA_NEW(r->arena, int64_t, node->inputCount);
  for (int i = 1; i < node->inputCount; i++)
    starts[i] = starts[i - 1] + node->inputs[i - 1]->shape.sizes[axis];
  return inputsFit(node);
}

bool readPad(const Reading *r, Node *node) {
  int64_t padding[MaxRank][2] = {0};
  shapeValues(opOperand(r->op, 1), (int64_t *)padding, 2 * MaxRank);
  for (int axis = 0; axis < MaxRank; axis++)
    node->movement.list[axis] = padding[axis][0];
  return hasConstant(node, 2) && inputsFit(node);
}
