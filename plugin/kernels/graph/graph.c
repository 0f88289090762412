#include "plugin/kernels/graph/graph.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/elementwise.h"
#include "plugin/kernels/graph/anchors.h"
#include "plugin/kernels/graph/movement.h"

typedef struct {
  Arena *arena;
  NodeList all;
  PointerMap positions; // of values
} Reader;

static Node *nodeOf(const Reader *reader, MlirValue value) {
  int position = pointerMapGet(&reader->positions, value.ptr);
  return position >= 0 && position < reader->all.count ? reader->all.items[position] : NULL;
}

static Node *keep(Reader *reader, const Node *node) {
  Node *kept = ARENA_NEW(reader->arena, Node, 1);
  *kept = *node;
  pointerMapSet(reader->arena, &reader->positions, node->value.ptr, reader->all.count);
  LIST_PUSH(reader->arena, reader->all, kept);
  return kept;
}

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
static Node *inputNode(Reader *reader, MlirValue value) {
  Node *node = nodeOf(reader, value);
  Tensor tensor;
  if (node || !takesTensor(value, &tensor))
    return node;
  node = keep(reader, &(Node){.value = value, .tensor = tensor});
  Constant constant;
  if (constantOf(value, &constant)) {
    node->role = RoleConstant;
    node->view = constantView(reader->arena, &constant);
  } else {
    node->view = foreignView(reader->arena, value, &tensor);
  }

  return node;
}

static Role roleOf(const Node *node) {
  if (takesElementwise(node))
    return RoleElementwise;
  return takesAnchor(node) ? RoleAnchor : movementRole(node);
}

static Node *readOp(Reader *reader, MlirOperation op) {
  Node node = {.op = op, .inputCount = (int)mlirOperationGetNumOperands(op)};
  if (!(isTosa(op) || isUpstreamElementwise(op)) || mlirOperationGetNumResults(op) != 1 ||
      node.inputCount == 0)
    return NULL;
  node.value = opResult(op);
  if (!takesTensor(node.value, &node.tensor))
    return NULL;
  node.inputs = ARENA_NEW(reader->arena, Node *, node.inputCount);
  for (int i = 0; i < node.inputCount; i++) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    node.inputs[i] = inputNode(reader, operand);
    if (!node.inputs[i] && !opIs(definingOp(operand), "tosa.const_shape"))
      return NULL;
  }
  // In a block that nothing reaches, a use may come before its definition.
  node.role = nodeOf(reader, node.value) ? RoleForeign : roleOf(&node);
  return node.role == RoleForeign ? NULL : keep(reader, &node);
}

static bool usedOutside(const Reader *reader, const Node *node) {
  FOR_EACH_USE(use, node->value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    const Node *lowered =
        mlirOperationGetNumResults(user) == 1 ? nodeOf(reader, opResult(user)) : NULL;
    if (!lowered || mlirOperationIsNull(lowered->op))
      return true;
  }
  return false;
}

NodeList readGraph(Arena *arena, MlirBlock block) {
  Reader reader = {.arena = arena};
  NodeList nodes = {0};
  for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(op);
       op = mlirOperationGetNextInBlock(op)) {
    Node *node = readOp(&reader, op);
    if (node)
      LIST_PUSH(arena, nodes, node);
  }
  for (int i = 0; i < nodes.count; i++) {
    Node *node = nodes.items[i];
    node->exported = usedOutside(&reader, node);
  }
  return nodes;
}
