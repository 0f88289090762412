#include "plugin/kernels/ir/graph.h"

#include <assert.h>

bool rearrange(const Node *node, View *view) {
  const Shape *shape = &node->inputs[0]->shape;
  switch (node->kind) {
  case OpTranspose:
    return transposeView(view, shape, node->movement.list);
  case OpSlice:
    return sliceView(view, shape, node->movement.list, &node->shape);
  case OpReverse:
    return shape->rank == 0 || reverseView(view, shape, node->movement.axis);
  default:
    assert(keepsOrder(node) || node->kind == OpTile);
    return tileView(view, shape, &node->shape);
  }
}

int joinedCount(const Node *join) { return join->kind == OpPad ? 1 : join->inputCount; }

void joinStarts(const Node *join, int input, int64_t *starts) {
  for (int axis = 0; axis < MaxRank; axis++)
    starts[axis] = join->movement.list[axis];
  if (join->kind == OpConcat)
    starts[join->movement.axis] = join->movement.starts[input];
}
