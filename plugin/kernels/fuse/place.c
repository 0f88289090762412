#include "plugin/kernels/fuse/place.h"

// The node that writes this one's elements, in the same order.
static Node *writerOf(Node *node) {
  while (keepsOrder(node))
    node = node->inputs[0];
  return node;
}

static bool hasOneDigitAnAxis(const View *view, const Node *join) {
  Size strides[MaxRank];
  return axisStrides(&view->layout, &join->shape, strides);
}

static void offerPlace(Node *node, const View *place) {
  Node *writer = writerOf(node);
  if (writer->view.buffer)
    return;
  if (writer->root == writer || (writer->role == RoleJoin && hasOneDigitAnAxis(place, writer)))
    writer->view = *place;
}

View joinedPart(const Node *join, int input) {
  Size starts[MaxRank];
  joinStarts(join, input, starts);
  View part = join->view;
  sliceView(&part, &join->shape, starts, &join->inputs[input]->shape);
  return part;
}

// A dense block concatenates ever longer prefixes of one list, and the longest has them all.
static bool adoptNeighbours(Node *concat) {
  const View *first = &writerOf(concat->inputs[0])->view;
  Size strides[MaxRank];
  if (concat->kind != OpConcat || !first->buffer || first->buffer->kind != BufferOwned ||
      !axisStrides(&first->layout, &concat->inputs[0]->shape, strides))
    return false;
  concat->view = (View){.buffer = first->buffer, .offset = first->offset};
  for (int axis = 0; axis < concat->shape.rank; axis++)
    appendDigit(&concat->view.layout, concat->shape.sizes[axis], strides[axis]);
  for (int i = 0; i < concat->inputCount; i++) {
    View part = joinedPart(concat, i);
    if (!viewsEqual(&part, &writerOf(concat->inputs[i])->view))
      return false;
  }
  return true;
}

View ownBuffer(Arena *arena, const Node *node) {
  return newBuffer(arena, BufferOwned, node->element, &node->shape);
}

// Attention writes its heads side by side, if a transpose wants them so. The product that follows
// then reads whole rows.
static void placeHeads(Arena *arena, const Node *transpose) {
  int rank = transpose->shape.rank;
  const Node *writer = writerOf(transpose->inputs[0]);
  if (!writer->core || writer->core->nest.kind != NestAttention || writer->uses != 1 ||
      transpose->movement.permutation[rank - 1] != rank - 1)
    return;
  int64_t inverse[MaxRank];
  for (int axis = 0; axis < rank; axis++)
    inverse[transpose->movement.permutation[axis]] = axis;
  View place = ownBuffer(arena, transpose);
  transposeView(&place, &transpose->shape, inverse);
  offerPlace(transpose->inputs[0], &place);
}

void placeNodes(Arena *arena, const NodeList *nodes) {
  for (int i = nodes->count - 1; i >= 0; i--) {
    Node *node = nodes->items[i];
    if (node->exported) {
      View whole = ownBuffer(arena, node);
      offerPlace(node, &whole);
    }
    if (isLive(node) && node->role == RoleView && node->kind == OpTranspose)
      placeHeads(arena, node);
    if (!isLive(node) || node->role != RoleJoin)
      continue;
    if (!node->view.buffer && !adoptNeighbours(node))
      node->view = ownBuffer(arena, node);
    for (int k = 0; k < joinedCount(node); k++) {
      View part = joinedPart(node, k);
      offerPlace(node->inputs[k], &part);
    }
  }
}
