// concat(-second half of x, first half of x)  ->  (x with its halves swapped) * [-1, ..., 1, ...]
// Rotary embeddings turn their vectors so. The swap is a view, and the signs join the next kernel.
#include "plugin/kernels/read/readers.h"

static bool takesHalf(const Node *slice, int axis, int64_t start) {
  if (slice->kind != OpSlice || slice->role != RoleView || slice->movement.stretches)
    return false;
  Dims doubled = slice->shape;
  doubled.sizes[axis] = sizeMul(doubled.sizes[axis], 2);
  return dimsEqual(&doubled, &slice->inputs[0]->shape) &&
         sameSize(slice->movement.starts[axis], start);
}

static Node *signsOf(const Reading *r, int64_t half) {
  static const float signs[] = {-1, 1};
  Node constant = {OpConst, RoleConstant, .element = ElementF32, .shape = {1, {sized(2 * half)}}};
  View view = storedConstant(r->constants, (Stored){signs, ElementF32, false}, 2, false);
  appendDigit(&view.layout, half, 0);
  constant.view = denseConstant(r->constants, &view);
  return addStep(r, &constant, NULL, 0);
}

bool readRotation(const Reading *r, Node *node) {
  int last = node->shape.rank - 1;
  if (!r->relaxed || node->inputCount != 2 || node->movement.axis != last ||
      node->element != ElementF32 || !isKnown(lastSize(node)) || node->inputs[0]->kind != OpNegate)
    return false;
  const Node *second = node->inputs[0]->inputs[0], *first = node->inputs[1];
  int64_t half = known(lastSize(node)) / 2;
  if (!takesHalf(first, last, 0) || !takesHalf(second, last, half) ||
      first->inputs[0] != second->inputs[0] || !dimsEqual(&first->inputs[0]->shape, &node->shape))
    return false;
  Dims halves = {3, {sizeDiv(sizeOf(node), 2 * half), sized(2), sized(half)}};
  Node *swapped = viewStep(r, OpReverse, reshapeStep(r, first->inputs[0], &halves), &halves,
                           &(Movement){.axis = 1});
  node->inputs[0] = reshapeStep(r, swapped, &node->shape);
  node->inputs[1] = signsOf(r, half);
  node->kind = OpMul;
  node->role = RoleElementwise;
  node->operation = (Operation){OpMul, 2, .result = ElementF32};
  return true;
}
