#include "plugin/kernels/read/read.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/function.h"
#include "plugin/ir/softmax.h"
#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/read/fold.h"
#include "plugin/kernels/read/readers.h"
#include <string.h>

typedef enum { NoDomain = 0, Reals = 1, Integers = 2, Bools = 4, Numbers = 3, Any = 7 } Domain;

typedef struct {
  Role role;
  Reader *read;
  int arity;
  Domain domain; // of the last such operand
  NestKind nest;
} Row;

// Counts of elements are below 2 to this power.
enum { MostCountBits = 36 };

static const Row rows[OpKindCount] = {
#define ELEMENTWISE(kind, operands, numbers, reader, spelling)                                     \
  [kind] = {RoleElementwise, reader, .arity = (operands), .domain = (numbers)},
#define NEST(kind, loops, reader) [kind] = {RoleNest, reader, .nest = (loops)},
#define MOVEMENT(kind, its, reader) [kind] = {.role = (its), .read = (reader)},
#include "plugin/kernels/ir/ops.def"
};

// An op of another dialect is read as the nearest kind. Only its leading operands are tensors.
typedef struct {
  const char *name;
  OpKind kind;
  int inputCount;
  Row row;
} ForeignRow;

static const ForeignRow foreignRows[] = {
    {"tensor.reshape", OpReshape, 1, {RoleView, .read = readReshape}},
    {"tensor.extract_slice", OpSlice, 1, {RoleView, .read = readExtraction}},
    {"tensor.insert_slice", OpSlice, 2, {RoleUpdate, .read = readInsertion}},
    {"tensor.splat", OpConst, 0, {RoleGiven, .read = readSplat}},
    {"tensor.generate", OpConst, 0, {RoleGiven, .read = readCounting}},
};
static const ForeignRow sortRow = {"", OpArgmax, 1, {RoleNest, readSort, .nest = NestSort}};
static const ForeignRow scatterRow = {"", OpScatter, 3, {RoleUpdate, .read = readCalledScatter}};
static const ForeignRow cellRow = {"", OpConst, 0, {RoleGiven, .read = readCell}};
static const ForeignRow writeRow = {"", OpIdentity, 1, {RoleWrite, .read = readWrite}};

typedef struct State {
  Folder folder;
  Graph graph;
  NodeList all;              // by origin
  PointerMap lowered, given; // values to origins: of the listed nodes, and of their other inputs
} State;

static Node *nodeIn(const State *state, const PointerMap *map, MlirValue value) {
  int origin = pointerMapGet(map, value.ptr);
  return origin >= 0 && origin < state->all.count ? state->all.items[origin] : NULL;
}

// The map may be null.
static Node *keep(const Reading *r, PointerMap *map, MlirValue value, const Node *node) {
  Node *kept = ARENA_NEW(r->arena, Node, 1);
  *kept = *node;
  kept->origin = r->state->all.count;
  kept->block = mlirOperationGetBlock(r->op).ptr;
  if (map)
    pointerMapSet(r->arena, map, value.ptr, kept->origin);
  LIST_PUSH(r->arena, r->state->all, kept);
  LIST_PUSH(r->arena, r->state->graph.values, value);
  return kept;
}

static bool readType(const Shapes *shapes, MlirValue value, Node *node) {
  Tensor tensor;
  if (!tensorOf(value, &tensor) || !dimsOf(shapes, value, &node->shape))
    return false;
  node->element = tensor.element;
  Size count = sizeOf(node);
  return (!isKnown(count) || (known(count) > 0 && known(count) < INT64_C(1) << MostCountBits)) &&
         hasKernels(node->element);
}

bool hasKernelType(const Shapes *shapes, MlirValue value) {
  Node node = {0};
  return readType(shapes, value, &node);
}

// Only constants are shared between blocks.
static bool reaches(const Node *node, MlirValue value, MlirOperation user) {
  return node->role == RoleConstant || inSameBlock(user, definingOp(value));
}

// Recipes compute in doubles.
static bool fitsDoubles(const Constant *constant) {
  int64_t count = constant->splat ? 1 : constant->count, limit = INT64_C(1) << 53;
  for (int64_t i = 0; constant->tensor.element == ElementI64 && i < count; i++)
    if (constantInteger(constant, i) < -limit || constantInteger(constant, i) > limit)
      return false;
  return true;
}

Node *inputNode(const Reading *r, MlirValue value) {
  State *state = r->state;
  Node *node = nodeIn(state, &state->lowered, value), blank = {0};
  if (node && reaches(node, value, r->op))
    return node;
  node = nodeIn(state, &state->given, value);
  if (node || !readType(r->shapes, value, &blank))
    return node;
  node = keep(r, &state->given, value, &blank);
  Constant constant;
  if (constantOf(value, &constant) && fitsDoubles(&constant)) {
    node->role = RoleConstant;
    node->view =
        storedConstant(r->constants, storedElements(&constant), constant.count, constant.splat);
  } else {
    node->view = newBuffer(r->arena, BufferForeign, node->element, &node->shape);
  }
  node->view.buffer->origin = node->origin;
  return node;
}

View cellView(const Reading *r, MlirValue memref, const Node *node) {
  Node *cell = nodeIn(r->state, &r->state->given, memref);
  if (!cell) {
    cell = keep(r, &r->state->given, memref, &(Node){0});
    cell->view = newBuffer(r->arena, BufferCell, node->element, &node->shape);
    cell->view.buffer->origin = cell->origin;
  }
  return cell->view;
}

static Node *listNode(const Reading *r, PointerMap *map, const Node *node) {
  Node *kept = keep(r, map, opResult(r->op), node);
  LIST_PUSH(r->arena, r->state->graph.nodes, kept);
  return kept;
}

Node *addStep(const Reading *r, const Node *node, Node *const *inputs, int count) {
  Node step = *node;
  step.inputs = ARENA_NEW(r->arena, Node *, count);
  for (step.inputCount = 0; step.inputCount < count; step.inputCount++)
    step.inputs[step.inputCount] = inputs[step.inputCount];
  foldNode(&r->state->folder, &step);
  return listNode(r, NULL, &step);
}

static Domain domainOf(Element element) {
  if (element == ElementBool)
    return Bools;
  return isFloat(element) ? Reals : Integers;
}

static bool broadcastInput(const Reading *r, Node *node, int input) {
  Dims shape = node->inputs[input]->shape;
  int added = node->shape.rank - shape.rank;
  if (added < 0)
    return sameSize(countOf(&shape), 1);
  for (int axis = 0; axis < shape.rank; axis++)
    if (!sameSize(shape.sizes[axis], 1))
      shape.sizes[axis] = node->shape.sizes[axis + added];
  return conformInput(r, node, input, &shape, pointerMapGet(&r->shapes->exact, r->op.ptr) < 0);
}

// TOSA can only broadcast to a dynamic size as select(condition, x, x).
static void readBroadcast(const Reading *r, Node *node) {
  Dims aligned = {.rank = node->shape.rank};
  const Dims *given = &node->inputs[1]->shape;
  for (int axis = 0, from = given->rank - aligned.rank; axis < aligned.rank; axis++, from++)
    aligned.sizes[axis] = from < 0 ? sized(1) : given->sizes[from];
  node->inputs[0] = reshapeStep(r, node->inputs[1], &aligned);
  node->inputCount = 1;
  node->kind = dimsEqual(&aligned, &node->shape) ? OpIdentity : OpTile;
  node->role = RoleView;
}

// The checks and parameters that all ops of a role share.
static bool readRole(const Reading *r, const Row *row, Node *node) {
  if (row->role == RoleNest) {
    node->nest = (Nest){.kind = row->nest, .clamped = hasFusedActivation(r->op)};
    return !node->nest.clamped || fusedClampOf(r->op, &node->nest.clamp);
  }
  if (row->role != RoleElementwise)
    return row->role == RoleGiven || (node->inputs[0] && node->inputs[0]->element == node->element);
  memset(&node->operation, 0, sizeof node->operation); // programs are compared by their bytes
  node->operation.kind = node->kind;
  node->operation.arity = row->arity;
  node->operation.result = node->element;
  for (int i = 0; i < node->inputCount; i++)
    if (i < row->arity ? !broadcastInput(r, node, i) : !hasConstant(node, i))
      return false;
  return (row->domain & domainOf(node->inputs[row->arity - 1]->element)) != 0;
}

// Whether it would take arithmetic in f16 or bf16.
static bool computesInHalves(const Node *node) {
  if (node->role == RoleElementwise && node->kind == OpCast)
    return isHalf(node->element) ? node->operation.from != ElementF32
                                 : isHalf(node->operation.from) && node->element != ElementF32;
  bool computes = node->role == RoleElementwise ||
                  (node->role == RoleNest && node->nest.kind != NestGather) ||
                  (node->role == RoleUpdate && node->movement.combine != OpUnknown);
  for (int i = 0; computes && i < node->inputCount; i++)
    if (node->inputs[i] && isHalf(node->inputs[i]->element))
      return true;
  return computes && isHalf(node->element);
}

static ForeignRow rowOf(MlirOperation op) {
  if (opKind(op) != OpUnknown)
    return (ForeignRow){"", opKind(op), opOperandCount(op), rows[opKind(op)]};
  if (hasAttribute(op, CELL_ATTRIBUTE))
    return opOperandCount(op) == 1 ? cellRow : writeRow;
  const ForeignRow *called = strcmp(callStandsFor(op), "sort") == 0 ? &sortRow : &scatterRow;
  if (*callStandsFor(op) && opOperandCount(op) == called->inputCount)
    return *called;
  for (int i = 0; i < COUNT_OF(foreignRows); i++)
    if (opIs(op, foreignRows[i].name))
      return foreignRows[i];
  return (ForeignRow){0};
}

static void readOp(const Reading *r) {
  MlirOperation op = r->op;
  ForeignRow found = rowOf(op);
  const Row *row = &found.row;
  Node node = {found.kind, row->role, .inputCount = found.inputCount};
  if (!row->read || mlirOperationGetNumResults(op) != 1 ||
      (node.inputCount == 0 && node.role != RoleGiven) || !readType(r->shapes, opResult(op), &node))
    return;
  node.inputs = ARENA_NEW(r->arena, Node *, node.inputCount);
  for (int i = 0; i < node.inputCount; i++) {
    node.inputs[i] = inputNode(r, opOperand(op, i));
    if (!node.inputs[i] && opKind(opProducer(op, i)) != OpConstShape)
      return;
  }
  // In a block that nothing reaches, a use may come before its definition.
  if (nodeIn(r->state, &r->state->given, opResult(op)) || !readRole(r, row, &node) ||
      !row->read(r, &node))
    return;
  if (!mlirValueEqual(beforeBroadcast(opResult(op)), opResult(op)))
    readBroadcast(r, &node);
  foldNode(&r->state->folder, &node);
  if (computesInHalves(&node))
    return;
  listNode(r, &r->state->lowered, &node);
  LIST_PUSH(r->arena, r->state->graph.ops, op);
}

static bool usedOutside(const State *state, const Node *node, MlirValue value) {
  FOR_EACH_USE(use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (mlirOperationGetNumResults(user) != 1 || !nodeIn(state, &state->lowered, opResult(user)) ||
        !reaches(node, value, user) ||
        (int)mlirOpOperandGetOperandNumber(use) >= rowOf(user).inputCount)
      return true;
  }
  return false;
}

Graph readGraph(Constants *constants, const Shapes *shapes, const OpList *ops, bool relaxed) {
  State state = {.folder.constants = constants};
  for (int i = 0; i < ops->count; i++)
    readOp(&(Reading){constants->arena, constants, shapes, ops->items[i], &state, relaxed});
  for (int i = 0; i < state.graph.ops.count; i++) {
    MlirValue value = opResult(state.graph.ops.items[i]);
    Node *node = nodeIn(&state, &state.lowered, value);
    node->exported = usedOutside(&state, node, value);
  }
  return state.graph;
}
