#include "plugin/kernels/fuse/terms.h"

typedef struct {
  Sequence *sequence;
  const Node *root;
  Program program;
  int *termOf; // for each member
} Group;

static int addTerm(Group *group, Term term) { return appendTerm(&group->program, &term); }

static View broadcastOperand(Group *group, const Node *node, const Node *input, View view) {
  while (!keepsOrder(node) && !broadcastView(&view, &input->shape, &node->shape))
    view = denseCopy(group->sequence, &view);
  return view;
}

static int inlineOperand(Group *group, const Node *node, const Node *input) {
  int first = group->program.count;
  for (int i = 0; i < input->program.count; i++) {
    Term *term = &group->program.terms[appendTerm(&group->program, &input->program.terms[i])];
    if (term->kind == TermLoad)
      term->view = broadcastOperand(group, node, input, term->view);
    for (int k = 0; k < term->operation.arity; k++)
      term->operands[k] += first;
  }
  return group->program.count - 1;
}

static int operandTerm(Group *group, const Node *node, int operand) {
  const Node *input = node->inputs[operand];
  const NodeList *members = &group->root->members;
  for (int i = 0; i < members->count; i++)
    if (members->items[i] == input)
      return group->termOf[i];
  if (input->program.terms)
    return inlineOperand(group, node, input);
  return addTerm(group,
                 (Term){TermLoad, .view = broadcastOperand(group, node, input, input->view)});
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
  if (node->kind == OpTable)
    term.view = node->inputs[1]->view;
  return addTerm(group, term);
}

Program programOf(Sequence *sequence, const Node *root) {
  int count = root->members.count, terms = count * (MaxArity + 1);
  for (int i = 0; i < count; i++)
    for (int k = 0; k < root->members.items[i]->inputCount; k++)
      if (root->members.items[i]->inputs[k])
        terms += root->members.items[i]->inputs[k]->program.count;
  Group group = {sequence,
                 root,
                 {ARENA_NEW(sequence->arena, Term, terms), 0, root->element, sizeOf(root)},
                 ARENA_NEW(sequence->arena, int, count)};
  for (int i = count - 1; i >= 0; i--)
    group.termOf[i] = memberTerm(&group, root->members.items[i]);
  return group.program;
}
