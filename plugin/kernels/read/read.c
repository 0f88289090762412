#include "plugin/kernels/read/read.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/read/fold.h"
#include "plugin/kernels/read/readers.h"

typedef enum { NoDomain = 0, Reals = 1, Integers = 2, Bools = 4, Numbers = 3, Any = 7 } Domain;

typedef struct {
  Role role;
  Reader *read;
  int arity;
  Domain domain; // of the last such operand
  NestKind nest;
} Row;

static const Row rows[OpKindCount] = {
#define ELEMENTWISE(kind, operands, numbers, reader, spelling)                                     \
  [kind] = {RoleElementwise, reader, .arity = (operands), .domain = (numbers)},
#define NEST(kind, loops, reader) [kind] = {RoleNest, reader, .nest = (loops)},
#define MOVEMENT(kind, its, reader) [kind] = {.role = (its), .read = (reader)},
#include "plugin/kernels/ir/ops.def"
};

typedef struct {
  Arena *arena;
  Folder folder;
  Graph graph;
  NodeList all;              // by origin
  PointerMap lowered, given; // values to origins: of the listed nodes, and of their other inputs
} State;

static Node *nodeIn(const State *state, const PointerMap *map, MlirValue value) {
  int origin = pointerMapGet(map, value.ptr);
  return origin >= 0 && origin < state->all.count ? state->all.items[origin] : NULL;
}

static Node *keep(State *state, PointerMap *map, MlirValue value, const Node *node) {
  Node *kept = ARENA_NEW(state->arena, Node, 1);
  *kept = *node;
  kept->origin = state->all.count;
  pointerMapSet(state->arena, map, value.ptr, kept->origin);
  LIST_PUSH(state->arena, state->all, kept);
  LIST_PUSH(state->arena, state->graph.values, value);
  return kept;
}

static bool readType(MlirValue value, Node *node) {
  Tensor tensor;
  if (!tensorOf(value, &tensor))
    return false;
  node->element = tensor.element;
  node->shape = tensor.shape;
  return sizeOf(node) > 0 && sizeOf(node) < INT64_C(1) << (MaxDigits - 4) &&
         (hasKernels(node->element) || isFloat(node->element));
}

// Only constants are shared between blocks.
static bool reaches(const Node *node, MlirValue value, MlirOperation user) {
  return node->role == RoleConstant || inSameBlock(user, definingOp(value));
}

// Null for a value of a type that we do not read.
static Node *inputNode(State *state, MlirOperation user, MlirValue value) {
  Node *node = nodeIn(state, &state->lowered, value), blank = {0};
  if (node && reaches(node, value, user))
    return node;
  node = nodeIn(state, &state->given, value);
  if (node || !readType(value, &blank))
    return node;
  node = keep(state, &state->given, value, &blank);
  Constant constant;
  if (constantOf(value, &constant)) {
    node->role = RoleConstant;
    node->view = storedConstant(state->folder.constants, storedElements(&constant), constant.count,
                                constant.splat);
  } else {
    node->view = newBuffer(state->arena, BufferForeign, node->element, &node->shape);
  }
  node->view.buffer->origin = node->origin;
  return node;
}

static Domain domainOf(Element element) {
  if (element == ElementBool)
    return Bools;
  return isFloat(element) ? Reals : Integers;
}

static bool broadcastsTo(const Shape *shape, const Shape *result) {
  int added = result->rank - shape->rank;
  for (int axis = 0; added >= 0 && axis < shape->rank; axis++)
    if (shape->sizes[axis] != 1 && shape->sizes[axis] != result->sizes[axis + added])
      return false;
  return added >= 0 || elementCount(shape) == 1;
}

// The checks and parameters that all ops of a role share.
static bool readRole(const Row *row, MlirOperation op, Node *node) {
  if (row->role == RoleNest) {
    node->nest = (Nest){.kind = row->nest, .clamped = hasFusedActivation(op)};
    return !node->nest.clamped || fusedClampOf(op, &node->nest.clamp);
  }
  if (row->role != RoleElementwise)
    return node->inputs[0] && node->inputs[0]->element == node->element;
  node->operation = (Operation){.kind = node->kind, .arity = row->arity, .result = node->element};
  for (int i = 0; i < node->inputCount; i++)
    if (i < row->arity ? !broadcastsTo(&node->inputs[i]->shape, &node->shape)
                       : !hasConstant(node, i))
      return false;
  return (row->domain & domainOf(node->inputs[row->arity - 1]->element)) != 0;
}

static bool hasKernelTypes(const Node *node) {
  for (int i = 0; i < node->inputCount; i++)
    if (node->inputs[i] && !hasKernels(node->inputs[i]->element))
      return false;
  return hasKernels(node->element);
}

static void readOp(State *state, MlirOperation op) {
  Node node = {.kind = opKind(op), .inputCount = opOperandCount(op)};
  const Row *row = &rows[node.kind];
  if (!row->read || node.inputCount == 0 || !readType(opResult(op), &node))
    return;
  node.role = row->role;
  node.inputs = ARENA_NEW(state->arena, Node *, node.inputCount);
  for (int i = 0; i < node.inputCount; i++) {
    node.inputs[i] = inputNode(state, op, opOperand(op, i));
    if (!node.inputs[i] && opKind(opProducer(op, i)) != OpConstShape)
      return;
  }
  // In a block that nothing reaches, a use may come before its definition.
  if (nodeIn(state, &state->given, opResult(op)) || !readRole(row, op, &node) ||
      !row->read(&(Reading){state->arena, op}, &node))
    return;
  foldNode(&state->folder, &node);
  if (node.role != RoleConstant && !hasKernelTypes(&node))
    return;
  Node *kept = keep(state, &state->lowered, opResult(op), &node);
  LIST_PUSH(state->arena, state->graph.nodes, kept);
}

static bool usedOutside(const State *state, const Node *node) {
  MlirValue value = state->graph.values.items[node->origin];
  FOR_EACH_USE(use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (mlirOperationGetNumResults(user) != 1 || !nodeIn(state, &state->lowered, opResult(user)) ||
        !reaches(node, value, user))
      return true;
  }
  return false;
}

Graph readGraph(Constants *constants, const OpList *ops) {
  State state = {.arena = constants->arena, .folder.constants = constants};
  for (int i = 0; i < ops->count; i++)
    readOp(&state, ops->items[i]);
  for (int i = 0; i < state.graph.nodes.count; i++) {
    Node *node = state.graph.nodes.items[i];
    node->exported = usedOutside(&state, node);
  }
  return state.graph;
}
