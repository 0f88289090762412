// Reads the ops that reach elements by indices, and sorting, which gives them.
#include "plugin/kernels/read/readers.h"

#include <string.h>

enum { Table, Indices, Updates };

static bool readIndices(const Reading *r, Node *node, Size count) {
  const Node *table = node->inputs[Table];
  return table->element == node->element && table->shape.rank == 3 && node->shape.rank == 3 &&
         isInteger(node->inputs[Indices]->element) &&
         conformInput(r, node, Indices, &(Dims){2, {node->shape.sizes[0], count}}, false);
}

bool readGather(const Reading *r, Node *node) {
  const Size *sizes = node->shape.sizes;
  Dims table = {3, {sizes[0], node->inputs[Table]->shape.sizes[1], sizes[2]}};
  return readIndices(r, node, sizes[1]) && conformInput(r, node, Table, &table, false);
}

bool readScatter(const Reading *r, Node *node) {
  Size count = node->inputs[Indices]->shape.sizes[1];
  Dims updates = {3, {node->shape.sizes[0], count, node->shape.sizes[2]}};
  return node->inputs[Indices]->shape.rank == 2 && readIndices(r, node, count) &&
         node->inputs[Updates]->element == node->element &&
         conformInput(r, node, Table, &node->shape, false) &&
         conformInput(r, node, Updates, &updates, false);
}

bool readCalledScatter(const Reading *r, Node *node) {
  static const struct {
    const char *name;
    OpKind combine;
  } kinds[] = {{"scatter", OpUnknown},
               {"scatter_sum", OpAdd},
               {"scatter_product", OpMul},
               {"scatter_max", OpMaximum},
               {"scatter_min", OpMinimum}};
  for (int i = 0; i < COUNT_OF(kinds); i++) {
    node->movement.combine = kinds[i].combine;
    if (strcmp(callStandsFor(r->op), kinds[i].name) == 0)
      return (i == 0 || node->element != ElementBool) && readScatter(r, node);
  }
  return false;
}

// Keys and places are packed into 32 bits each.
static bool fitsPlaces(Size length) { return typical(length) <= INT32_MAX; }

bool readSort(const Reading *r, Node *node) {
  const Node *keys = node->inputs[NestInput];
  if (keys->element != ElementI32 || node->element != ElementI64 || keys->shape.rank != 2 ||
      node->shape.rank != 2)
    return false;
  return fitsPlaces(lastSize(keys)) && highestOf(sizeSub(lastSize(keys), lastSize(node))) >= 0 &&
         conformInput(r, node, NestInput, &(Dims){2, {node->shape.sizes[0], lastSize(keys)}},
                      false);
}

bool readArgmax(const Reading *r, Node *node) {
  const Node *input = node->inputs[NestInput];
  int axis = node->nest.axis = (int)opInteger(r->op, "axis");
  node->nest.ignoreNan = ignoresNan(r);
  return input->element != ElementBool && input->element != ElementI64 &&
         axis < input->shape.rank && isInteger(node->element) &&
         fitsPlaces(input->shape.sizes[axis]) &&
         sameSize(sizeOf(input), sizeMul(sizeOf(node), input->shape.sizes[axis]));
}
