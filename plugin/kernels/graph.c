#include "plugin/kernels/graph.h"

#include "plugin/ir/op.h"
#include "plugin/kernels/anchors.h"
#include "plugin/kernels/elementwise.h"
#include "plugin/kernels/movement.h"
#include <string.h>

static bool takesTensor(MlirValue value, Tensor *tensor) {
  if (!tensorOf(value, tensor))
    return false;
  int64_t count = elementCount(&tensor->shape);
  Element element = tensor->element;
  return count > 0 && count < INT64_C(1) << (MaxDigits - 4) &&
         (element == ElementBool || element == ElementI8 || element == ElementI16 ||
          element == ElementI32 || element == ElementF32);
}

// Null for a value that no kernel can read.
static Node *inputNode(Map *byValue, MlirValue value) {
  Node *node = mapGet(byValue, value.ptr);
  Tensor tensor;
  if (node || !takesTensor(value, &tensor))
    return node;
  node = NEW(byValue->heap, Node, 1);
  *node = (Node){.value = value, .tensor = tensor};
  Constant constant;
  if (constantOf(value, &constant)) {
    node->role = RoleConstant;
    node->view = constantView(byValue->heap, &constant);
  } else {
    node->view = newBuffer(byValue->heap, BufferForeign, tensor.element, &tensor.shape);
    node->view.buffer->tensor = value;
  }
  mapPut(byValue, value.ptr, node);
  return node;
}

static Role roleOf(const Node *node) {
  if (takesElementwise(node))
    return RoleElementwise;
  return takesAnchor(node) ? RoleAnchor : movementRole(node);
}

static Node *readOp(Map *byValue, MlirOperation op) {
  Node node = {.op = op, .inputCount = (int)mlirOperationGetNumOperands(op)};
  if (strncmp(opName(op), "tosa.", 5) != 0 || mlirOperationGetNumResults(op) != 1 ||
      node.inputCount == 0)
    return NULL;
  node.value = mlirOperationGetResult(op, 0);
  if (!takesTensor(node.value, &node.tensor))
    return NULL;
  node.inputs = NEW(byValue->heap, Node *, node.inputCount);
  for (int i = 0; i < node.inputCount; i++) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    node.inputs[i] = inputNode(byValue, operand);
    if (!node.inputs[i] && !opIs(definingOp(operand), "tosa.const_shape"))
      return NULL;
  }
  node.role = roleOf(&node);
  if (node.role == RoleForeign)
    return NULL;
  node.members.heap = byValue->heap;
  Node *kept = NEW(byValue->heap, Node, 1);
  *kept = node;
  mapPut(byValue, node.value.ptr, kept);
  return kept;
}

static bool usedOutside(const Map *byValue, const Node *node) {
  for (MlirOpOperand use = mlirValueGetFirstUse(node->value); !mlirOpOperandIsNull(use);
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    const Node *lowered = mlirOperationGetNumResults(user) == 1
                              ? mapGet(byValue, mlirOperationGetResult(user, 0).ptr)
                              : NULL;
    if (!lowered || mlirOperationIsNull(lowered->op))
      return true;
  }
  return false;
}

List readGraph(Heap *heap, MlirBlock block) {
  Map byValue = {.heap = heap};
  List nodes = {.heap = heap};
  for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(op);
       op = mlirOperationGetNextInBlock(op)) {
    Node *node = readOp(&byValue, op);
    if (node)
      listAppend(&nodes, node);
  }
  for (int i = 0; i < nodes.count; i++) {
    Node *node = nodes.items[i];
    node->exported = usedOutside(&byValue, node);
  }
  return nodes;
}
