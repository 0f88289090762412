#include "plugin/kernels/read/fold.h"

#include <assert.h>

// Leaves the later steps room for their copies.
enum { MostFoldedTerms = MostTerms - 8 };

static void foldView(Constants *constants, const Node *node, View *view) {
  while (!rearrange(node, view))
    *view = denseConstant(constants, view);
}

static bool foldCast(Constants *constants, const Node *node, View *view) {
  if (node->element == ElementBool || (isFloat(view->buffer->element) && !isFloat(node->element)))
    return false;
  *view = convertedConstant(constants, view, node->element);
  return true;
}

static bool dequantizes(const Node *node) {
  if (node->kind == OpAdd || node->kind == OpSub || node->kind == OpBitwiseAnd)
    return node->element != ElementI64;
  return isFloat(node->element) && (node->kind == OpMul || node->kind == OpDivf);
}

// Only one result is kept for each weight, or a weight scaled in many ways would be stored in all.
static bool isOnlyResult(Folder *folder, const View *weight, const Buffer *result) {
  const Buffer *key = denseConstant(folder->constants, weight).buffer;
  if (pointerMapGet(&folder->scaled, key) < 0) {
    pointerMapSet(folder->constants->arena, &folder->scaled, key, folder->results.count);
    LIST_PUSH(folder->constants->arena, folder->results, result);
  }
  return folder->results.items[pointerMapGet(&folder->scaled, key)] == result;
}

static bool foldArithmetic(Folder *folder, const Node *node, View *view) {
  View operands[2];
  const View *weight = NULL;
  for (int k = 1; k >= 0; k--) {
    assert(node->inputs[k]);
    operands[k] = node->inputs[k]->view;
    while (!broadcastView(&operands[k], &node->inputs[k]->shape, &node->shape))
      operands[k] = denseConstant(folder->constants, &operands[k]);
    if (operands[k].buffer->recipe->kind != RecipeStored && !isRepeated(&operands[k]))
      weight = &operands[k];
  }
  if (!weight)
    return false;
  Recipe recipe = {RecipeArithmetic, .source = operands[0], .other = operands[1], .op = node->kind};
  *view = constantFrom(folder->constants, &recipe, node->element, known(sizeOf(node)));
  return isOnlyResult(folder, weight, view->buffer);
}

static bool fold(Folder *folder, const Node *node, View *view) {
  if ((node->role != RoleView && node->role != RoleElementwise) || !isKnown(sizeOf(node)))
    return false;
  assert(node->inputs[0]);
  for (int k = 0; k < node->inputCount; k++)
    if (node->inputs[k] && node->inputs[k]->role != RoleConstant)
      return false;
  *view = node->inputs[0]->view;
  if (node->role == RoleView) {
    foldView(folder->constants, node, view);
    return isConstant(view);
  }
  if (node->kind == OpCast)
    return foldCast(folder->constants, node, view);
  return dequantizes(node) && foldArithmetic(folder, node, view);
}

void foldNode(Folder *folder, Node *node) {
  View view;
  if (!fold(folder, node, &view) || view.buffer->recipe->terms > MostFoldedTerms)
    return;
  *node =
      (Node){OpConst, RoleConstant, .element = node->element, .shape = node->shape, .view = view};
}
