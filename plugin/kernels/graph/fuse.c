// Groups ops into kernels, from the last op to the first.
//
// An op joins a kernel if all its users are elementwise ops or reshapes of that kernel and have as
// many elements as it has. Every value in a kernel then has the same row-major index, whatever
// its shape, and nothing is computed twice. A kernel has at most one anchor.
#include "plugin/kernels/graph/graph.h"

#include "plugin/ir/op.h"
#include "plugin/kernels/graph/anchors.h"
#include "plugin/kernels/graph/movement.h"

// Each term is emitted once for every accumulator of a tile.
enum { MaxMembers = 48 };

static bool canJoin(const Node *node) {
  if (node->stored || node->exported || node->root->members.count >= MaxMembers)
    return false;
  if (node->role == RoleAnchor)
    return !node->root->anchor;
  return node->role == RoleElementwise || keepsOrder(node);
}

static void noteUse(Node *input, Node *user) {
  bool inRegisters = user->root && user->role != RoleAnchor && sizeOf(input) == sizeOf(user);
  if (!inRegisters || (input->uses > 0 && input->root != user->root))
    input->stored = true;
  input->root = user->root;
  input->user = user;
  input->uses++;
}

// Elementwise ops become their user's prologue. An anchor may be chained to it.
static bool shouldDefer(const Node *root) {
  const Node *user = root->user, *anchor = root->anchor;
  if (root->exported || root->uses != 1 || user->role != RoleAnchor || user->inputs[0] != root)
    return false;
  return !anchor || shouldChain(anchor, root, user, chainedProducer(anchor) != NULL);
}

void fuseGraph(Arena *arena, const NodeList *nodes) {
  for (int i = nodes->count - 1; i >= 0; i--) {
    Node *node = nodes->items[i];
    if (!isLive(node))
      continue;
    if (!canJoin(node))
      node->root = node->role == RoleAnchor || node->role == RoleElementwise ? node : NULL;
    if (node->root) {
      LIST_PUSH(arena, node->root->members, node);
      if (node->role == RoleAnchor)
        node->root->anchor = node;
    }
    for (int k = 0; k < node->inputCount; k++)
      if (node->inputs[k])
        noteUse(node->inputs[k], node);
  }
  for (int i = 0; i < nodes->count; i++) {
    Node *node = nodes->items[i];
    node->deferred = node->root == node && shouldDefer(node);
  }
}
