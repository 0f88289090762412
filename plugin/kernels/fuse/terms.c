#include "plugin/kernels/fuse/terms.h"

typedef struct {
  Sequence *sequence;
  const Node *root;
  Program program;
  int *termOf; // for each member
} Group;

static int addTerm(Group *group, Term term) {
  group->program.terms[group->program.count] = term;
  return group->program.count++;
}

static int operandTerm(Group *group, const Node *node, int operand) {
  const Node *input = node->inputs[operand];
  const NodeList *members = &group->root->members;
  for (int i = 0; i < members->count; i++)
    if (members->items[i] == input)
      return group->termOf[i];
  View view = input->view;
  while (!keepsOrder(node) && !broadcastView(&view, &input->shape, &node->shape))
    view = denseCopy(group->sequence, &view);
  return addTerm(group, (Term){.kind = TermLoad, .view = view});
}

// The clamp that tosa-opt leaves after a fused activation has nothing more to do.
static int clampTerm(Group *group, const Node *node, int input, const Clamp *clamp) {
  const Operation *before = &group->program.terms[input].operation;
  if (before->kind == OpClamp && clampsEqual(&before->clamp, clamp))
    return input;
  Operation operation = {OpClamp, 1, node->element, .clamp = *clamp};
  return addTerm(group, (Term){TermOp, .operation = operation, .operands = {input}});
}

static int memberTerm(Group *group, const Node *node) {
  if (node->role == RoleNest) {
    int term = addTerm(group, (Term){.kind = TermNest});
    return node->nest.clamped ? clampTerm(group, node, term, &node->nest.clamp) : term;
  }
  if (node->role == RoleView)
    return operandTerm(group, node, 0);
  if (node->kind == OpClamp)
    return clampTerm(group, node, operandTerm(group, node, 0), &node->operation.clamp);
  Term term = {TermOp, .operation = node->operation};
  for (int k = 0; k < term.operation.arity; k++)
    term.operands[k] = operandTerm(group, node, k);
  return addTerm(group, term);
}

Program programOf(Sequence *sequence, const Node *root) {
  int count = root->members.count;
  Group group = {
      sequence,
      root,
      {ARENA_NEW(sequence->arena, Term, count * (MaxArity + 1)), 0, root->element, sizeOf(root)},
      ARENA_NEW(sequence->arena, int, count)};
  for (int i = count - 1; i >= 0; i--)
    group.termOf[i] = memberTerm(&group, root->members.items[i]);
  return group.program;
}
