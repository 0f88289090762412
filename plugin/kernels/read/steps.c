// The nodes that a reader puts before its own.
#include "plugin/kernels/read/readers.h"

Node *viewStep(const Reading *r, OpKind kind, Node *input, const Dims *shape,
               const Movement *movement) {
  Node view = {kind, RoleView, .element = input->element, .shape = *shape, .movement = *movement};
  return addStep(r, &view, &input, 1);
}

Node *reshapeStep(const Reading *r, Node *input, const Dims *shape) {
  return dimsEqual(&input->shape, shape) ? input
                                         : viewStep(r, OpReshape, input, shape, &(Movement){0});
}

Node *uniformStep(const Reading *r, Element element, double value) {
  Node constant = {OpConst, RoleConstant, .element = element, .shape = {1, {sized(1)}},
                   .view = uniformConstant(r->constants, element, value, sized(1))};
  return addStep(r, &constant, NULL, 0);
}

bool conformInput(const Reading *r, Node *node, int input, const Dims *shape, bool stretches) {
  Node **given = &node->inputs[input];
  if ((*given)->shape.rank != shape->rank)
    return false;
  for (int axis = 0; axis < shape->rank; axis++) {
    Size difference = sizeSub((*given)->shape.sizes[axis], shape->sizes[axis]);
    if (isKnown(difference) && known(difference) != 0)
      return false;
  }
  if (!dimsEqual(&(*given)->shape, shape))
    *given = viewStep(r, OpSlice, *given, shape, &(Movement){.stretches = stretches});
  return true;
}
