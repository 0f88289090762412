#include "plugin/kernels/lower.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/graph/anchors.h"
#include "plugin/kernels/graph/movement.h"
#include "plugin/kernels/nests/map.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

// A kernel's ops while they are turned into a program.
typedef struct {
  const Site *site;
  const Node *root;
  Program program;
  int *termOf; // for each member
} Group;

static int addTerm(Group *group, Term term) {
  group->program.terms[group->program.count] = term;
  return group->program.count++;
}

static View broadcastView(const Site *site, const Node *input, const Shape *to) {
  const Shape *own = &input->tensor.shape;
  Shape shape = {.rank = to->rank};
  for (int axis = 0, from = own->rank - to->rank; axis < to->rank; axis++, from++)
    shape.sizes[axis] = from < 0 ? 1 : own->sizes[from];
  View view = input->view;
  while (!tileView(&view, &shape, to))
    view = denseCopy(site, &view);
  return view;
}

static int operandTerm(Group *group, const Node *node, int operand) {
  const Node *input = node->inputs[operand];
  const NodeList *members = &group->root->members;
  for (int i = 0; i < members->count; i++)
    if (members->items[i] == input)
      return group->termOf[i];
  View view =
      keepsOrder(node) ? input->view : broadcastView(group->site, input, &node->tensor.shape);
  return addTerm(group, (Term){.kind = TermLoad, .view = view});
}

// The clamp that tosa-opt leaves after an annotated anchor has nothing more to do.
static int clampTerm(Group *group, int input, const Clamp *clamp) {
  const Term *before = &group->program.terms[input];
  if (before->kind == TermClamp && clampsEqual(&before->clamp, clamp))
    return input;
  return addTerm(group,
                 (Term){.kind = TermClamp, .clamp = *clamp, .operands = {input}, .arity = 1});
}

static int memberTerm(Group *group, const Node *node) {
  Clamp clamp;
  if (node->role == RoleAnchor) {
    int term = addTerm(group, (Term){.kind = TermAnchor});
    return fusedClampOf(node->op, &clamp) ? clampTerm(group, term, &clamp) : term;
  }
  if (node->role == RoleView)
    return operandTerm(group, node, 0);
  if (opIs(node->op, "tosa.clamp") && clampOf(node->op, &clamp))
    return clampTerm(group, operandTerm(group, node, 0), &clamp);
  Term term = {.kind = TermOp, .node = node, .arity = arityOf(node)};
  for (int k = 0; k < term.arity; k++)
    term.operands[k] = operandTerm(group, node, k);
  return addTerm(group, term);
}

static Program programOf(const Site *site, const Node *root) {
  int count = root->members.count;
  Group group = {
      site,
      root,
      {ARENA_NEW(site->arena, Term, count * (MaxArity + 1)), 0, root->tensor.element, sizeOf(root)},
      ARENA_NEW(site->arena, int, count)};
  for (int i = count - 1; i >= 0; i--)
    group.termOf[i] = memberTerm(&group, root->members.items[i]);
  return group.program;
}

static Tail tailOf(const Site *site, Node *root) {
  if (!root->view.buffer)
    root->view = newBuffer(site->arena, BufferOwned, root->tensor.element, &root->tensor.shape);
  return (Tail){programOf(site, root), root->view};
}

static void lowerKernel(Site site, Node *root) {
  if (!root->anchor) {
    Tail tail = tailOf(&site, root);
    emitMap(&site, &tail);
    return;
  }
  site.at.location = mlirOperationGetLocation(root->anchor->op);
  Link links[MostLinks];
  int first = MostLinks;
  for (; root && first > 0; root = chainedProducer(root->anchor))
    links[--first] = (Link){.anchor = root->anchor, .tail = tailOf(&site, root)};
  for (int i = first; i < MostLinks; i++) {
    const Node *input = links[i].anchor->inputs[0];
    links[i].input =
        input->view.buffer ? loadProgram(site.arena, &input->view) : programOf(&site, input);
  }
  lowerAnchors(&site, &links[first], MostLinks - first);
}

// Whether the view is a whole buffer of the node's type, which no tensor stands for yet.
static bool canBecomeTensor(const Node *node) {
  const Buffer *buffer = node->view.buffer;
  Layout dense = stridedLayout(sizeOf(node), 1);
  return buffer->kind == BufferOwned && mlirValueIsNull(buffer->tensor) &&
         shapesEqual(&buffer->shape, &node->tensor.shape) &&
         layoutsEqual(&node->view.layout, &dense);
}

static void exportNode(const Site *site, const Node *node) {
  View view = node->view;
  if (!canBecomeTensor(node)) {
    view = newBuffer(site->arena, BufferOwned, node->tensor.element, &node->tensor.shape);
    copyView(site, &node->view, &view);
  }
  MlirValue memref = bufferMemref(site->arena, &site->at, view.buffer);
  MlirOperation tensor =
      buildOp(&site->at, "bufferization.to_tensor", mlirValueGetType(node->value), &memref, 1,
              &(Attribute){"restrict", mlirUnitAttrGet(site->at.context)}, 1);
  view.buffer->tensor = opResult(tensor);
  mlirValueReplaceAllUsesOfWith(node->value, view.buffer->tensor);
}

static void lowerNode(const Site *site, Node *node) {
  if (node->root == node && !node->deferred)
    lowerKernel(*site, node);
  else if (node->role == RoleJoin)
    lowerJoin(site, node);
  else if (!node->root)
    node->view = lowerView(site, node);
  if (node->exported)
    exportNode(site, node);
}

static void lowerBlock(Arena *arena, const Settings *settings, MlirBlock block) {
  NodeList nodes = readGraph(arena, block);
  fuseGraph(arena, &nodes);
  placeGraph(arena, &nodes);
  for (int i = 0; i < nodes.count; i++) {
    Node *node = nodes.items[i];
    if (isLive(node))
      lowerNode(&(Site){arena, settings, builderBefore(node->op)}, node);
  }
  for (int i = nodes.count - 1; i >= 0; i--)
    mlirOperationDestroy(nodes.items[i]->op);
}

static void eraseUnused(Arena *arena, MlirOperation function, const char *name) {
  OpList ops = collectOps(arena, function, name);
  for (int i = 0; i < ops.count; i++)
    destroyIfUnused(ops.items[i]);
}

// Bufferization lets a value that was read share the variable's memory, where a later write changes
// it. It also takes a write for one to its operand, and may hand it an empty buffer instead.
static void copyIfVariable(MlirOperation op) {
  if (opIs(op, "tosa.variable_write") || opIs(op, "ml_program.global_store")) {
    Builder at = builderBefore(op);
    MlirValue written = mlirOperationGetOperand(op, 0);
    if (mlirTypeIsARankedTensor(mlirValueGetType(written)))
      mlirOperationSetOperand(op, 0, opResult(copyTensor(&at, written)));
  }
  if (!opIs(op, "tosa.variable_read") && !opIs(op, "ml_program.global_load"))
    return;
  MlirValue value = opResult(op);
  if (!mlirTypeIsARankedTensor(mlirValueGetType(value)))
    return;
  Builder at = builderBefore(mlirOperationGetNextInBlock(op));
  MlirOperation copy = copyTensor(&at, value);
  mlirValueReplaceAllUsesExcept(value, opResult(copy), 1, &copy);
}

static void lowerFunction(Arena *arena, const Settings *settings, MlirOperation function) {
  OpList ops = collectOps(arena, function, NULL);
  LIST_OF(MlirBlock) blocks = {0};
  PointerMap seen = {0};
  for (int i = 0; i < ops.count; i++) {
    copyIfVariable(ops.items[i]);
    MlirBlock block = mlirOperationGetBlock(ops.items[i]);
    if ((isTosa(ops.items[i]) || isUpstreamElementwise(ops.items[i])) &&
        pointerMapGet(&seen, block.ptr) < 0) {
      pointerMapSet(arena, &seen, block.ptr, blocks.count);
      LIST_PUSH(arena, blocks, block);
    }
  }
  for (int i = 0; i < blocks.count; i++)
    lowerBlock(arena, settings, blocks.items[i]);
  eraseUnused(arena, function, "tosa.const");
  eraseUnused(arena, function, "tosa.const_shape");
}

void lowerFunctions(Arena *arena, const Settings *settings, const OpList *functions) {
  for (int i = 0; i < functions->count; i++)
    lowerFunction(arena, settings, functions->items[i]);
}
