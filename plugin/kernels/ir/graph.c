#include "plugin/kernels/ir/graph.h"

#include <assert.h>

bool rearrange(const Node *node, View *view) {
  const Dims *shape = &node->inputs[0]->shape;
  switch (node->kind) {
  case OpTranspose:
    return transposeView(view, shape, node->movement.permutation);
  case OpSlice:
    return node->movement.stretches ? stretchView(view, shape, &node->shape)
                                    : sliceView(view, shape, node->movement.starts, &node->shape);
  case OpConv3d:
    return slideView(view, shape, node->movement.axis, &node->movement.window);
  case OpReverse:
    return shape->rank == 0 || reverseView(view, shape, node->movement.axis);
  default:
    assert(keepsOrder(node) || node->kind == OpTile);
    return keepsOrder(node) || tileView(view, shape, &node->shape);
  }
}

int joinedCount(const Node *join) { return join->kind == OpPad ? 1 : join->inputCount; }

void joinStarts(const Node *join, int input, Size *starts) {
  for (int axis = 0; axis < MaxRank; axis++)
    starts[axis] = join->movement.starts[axis];
  if (join->kind == OpConcat)
    starts[join->movement.axis] = join->movement.parts[input];
}
