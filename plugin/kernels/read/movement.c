// Reads the ops that only move data.
#include "plugin/kernels/read/readers.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include <string.h>

// The verifier lets some slices, pads and concats through whose shapes do not add up.
static bool fits(const Dims *part, const Size *starts, const Dims *whole) {
  if (part->rank != whole->rank)
    return false;
  for (int axis = 0; axis < whole->rank; axis++)
    if (!isTame(starts[axis]) || highestOf(starts[axis]) < 0 ||
        highestOf(sizeSub(whole->sizes[axis], sizeAdd(starts[axis], part->sizes[axis]))) < 0)
      return false;
  return true;
}

bool readReshape(const Reading *r, Node *node) {
  if (sameSize(sizeOf(node), sizeOf(node->inputs[0])))
    return true;
  node->inputs[0] = reshapeStep(r, node->inputs[0], &(Dims){1, {sizeOf(node->inputs[0])}});
  return conformInput(r, node, 0, &(Dims){1, {sizeOf(node)}}, false);
}

bool readTranspose(const Reading *r, Node *node) {
  Dims input = node->shape;
  if (opIntegers(r->op, "perms", node->movement.permutation, MaxRank) != input.rank)
    return false;
  for (int axis = 0; axis < input.rank; axis++)
    input.sizes[node->movement.permutation[axis]] = node->shape.sizes[axis];
  return conformInput(r, node, 0, &input, false);
}

bool readReverse(const Reading *r, Node *node) {
  node->movement.axis = (int)opInteger(r->op, "axis");
  return conformInput(r, node, 0, &node->shape, false);
}

// Every `step`-th value of a shape operand.
static bool readStarts(const Reading *r, Node *node, int step) {
  int64_t values[2 * MaxRank] = {0};
  int count = shapeValues(opOperand(r->op, 1), values, 2 * MaxRank);
  for (ptrdiff_t axis = 0; axis < MaxRank; axis++)
    node->movement.starts[axis] = sized(smaller(values[axis * step], INT64_C(1) << 40));
  return count == step * node->shape.rank;
}

bool readSlice(const Reading *r, Node *node) {
  return readStarts(r, node, 1) &&
         fits(&node->shape, node->movement.starts, &node->inputs[0]->shape);
}

static bool readBox(const Reading *r, Node *node, const Dims *whole, Dims *part) {
  Box box;
  if (!boxOf(r->shapes, r->op, &box))
    return false;
  memcpy(node->movement.starts, box.starts, box.dims.rank * sizeof(Size));
  *part = box.dims;
  return !isLocal(countOf(part)) && fits(part, box.starts, whole);
}

bool readExtraction(const Reading *r, Node *node) {
  return readBox(r, node, &node->inputs[0]->shape, &(Dims){0});
}

// Like a scatter, it has the whole tensor first.
bool readInsertion(const Reading *r, Node *node) {
  Node *inserted = node->inputs[0];
  node->inputs[0] = node->inputs[1];
  node->inputs[1] = inserted;
  Dims part;
  return readBox(r, node, &node->shape, &part) && conformInput(r, node, 0, &node->shape, false) &&
         conformInput(r, node, 1, &part, false);
}

bool readTile(const Reading *r, Node *node) {
  (void)r;
  const Dims *shape = &node->inputs[0]->shape;
  if (node->shape.rank != shape->rank)
    return false;
  for (int axis = 0; axis < shape->rank; axis++)
    if (!isMultiple(node->shape.sizes[axis], shape->sizes[axis]))
      return false;
  return true;
}

static bool inputsFit(const Node *join) {
  Size starts[MaxRank];
  for (int i = 0; i < joinedCount(join); i++) {
    joinStarts(join, i, starts);
    if (!fits(&join->inputs[i]->shape, starts, &join->shape))
      return false;
  }
  return true;
}

bool readConcat(const Reading *r, Node *node) {
  int axis = node->movement.axis = (int)opInteger(r->op, "axis");
  Size *parts = node->movement.parts = ARENA_NEW(r->arena, Size, node->inputCount);
  for (int i = 1; i < node->inputCount; i++)
    parts[i] = sizeAdd(parts[i - 1], node->inputs[i - 1]->shape.sizes[axis]);
  return readRotation(r, node) || inputsFit(node);
}

bool readPad(const Reading *r, Node *node) {
  return readStarts(r, node, 2) && hasConstant(node, 2) && inputsFit(node);
}
