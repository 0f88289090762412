#include "plugin/kernels/fuse/masks.h"

// It is evaluated again for every head.
enum { MostMaskTerms = 40 };

static bool isCheap(OpKind kind) {
  static const bool cheap[OpKindCount] = {
      [OpAdd] = true,        [OpSub] = true,        [OpMul] = true,          [OpAbs] = true,
      [OpNegate] = true,     [OpMaximum] = true,    [OpMinimum] = true,      [OpClamp] = true,
      [OpEqual] = true,      [OpGreater] = true,    [OpGreaterEqual] = true, [OpSelect] = true,
      [OpCast] = true,       [OpLogicalAnd] = true, [OpLogicalOr] = true,    [OpLogicalXor] = true,
      [OpLogicalNot] = true, [OpBitwiseAnd] = true, [OpBitwiseOr] = true};
  return cheap[kind];
}

// Zero if the input is as large as the node, and is not compact itself.
static int termsOfInput(const Node *node, const Node *input) {
  bool spreads =
      node->role == RoleView ? node->kind == OpTile : !sameSize(sizeOf(input), sizeOf(node));
  bool isSmall = input->role == RoleGiven ? input->view.buffer->kind != BufferCell
                                          : input->role == RoleConstant && isRepeated(&input->view);
  return (int)larger(input->compactTerms, spreads || isSmall);
}

void measureCompactness(Node *node) {
  if (node->role == RoleView)
    node->compactTerms = termsOfInput(node, node->inputs[0]);
  if (node->role != RoleElementwise || !isCheap(node->kind))
    return;
  int terms = 1;
  for (int k = 0; k < node->operation.arity; k++) {
    if (termsOfInput(node, node->inputs[k]) == 0)
      return;
    terms += termsOfInput(node, node->inputs[k]);
  }
  node->compactTerms = terms <= MostMaskTerms ? terms : 0;
}

bool takesPrograms(const Node *node) {
  if (!node->root || node->role == RoleNest)
    return isInlined(node);
  const Node *user = node->root->user;
  return user && user->role == RoleNest && user->nest.kind == NestAttention &&
         user->inputs[NestInput] == node->root;
}
