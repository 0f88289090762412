// Groups ops into kernels, from the last op to the first.
//
// An op joins a kernel if all its users are elementwise ops or reshapes of that kernel and have as
// many elements as it has. Every value in a kernel then has the same row-major index, whatever
// its shape, and nothing is computed twice. A kernel has at most one nest.
#include "plugin/kernels/fuse/group.h"

#include "plugin/kernels/fuse/masks.h"
#include "plugin/kernels/ir/kernel.h"

// Each term is emitted once for every accumulator of a tile.
enum { MaxMembers = 48 };

static bool canJoin(const Node *node) {
  if (!node->root || node->stored || node->exported || node->root->members.count >= MaxMembers)
    return false;
  if (node->role == RoleNest)
    return !node->root->core;
  return node->role == RoleElementwise || keepsOrder(node);
}

static void noteUse(Node *input, Node *user) {
  bool inRegisters = user->root && user->role != RoleNest && sameSize(sizeOf(input), sizeOf(user));
  if (!inRegisters || (input->uses > 0 && input->root != user->root))
    input->stored = true;
  input->needsView |= !takesPrograms(user);
  input->root = user->root;
  input->user = user;
  input->uses++;
}

static bool worthChaining(const Costs *costs, const Window *middle, const Node *weights,
                          const Node *between) {
  return typical(sizeOf(between)) * elementBytes(between->element) >= costs->smallestChainedBytes &&
         known(sizeOf(weights)) * elementBytes(weights->element) <=
             costs->largestChainWeightBytes &&
         typical(between->shape.sizes[2]) >= costs->narrowestChainPixels &&
         typical(middle->y.size) >= 3 * spanOf(&middle->y);
}

static bool givesScores(const Node *product, const Node *attention) {
  const Window *w = &attention->nest.window;
  return product->nest.kind == NestMatmul && product->element == ElementF32 &&
         isKnown(product->nest.window.channels) &&
         dimsEqual(&product->shape, &(Dims){3, {w->batch, w->y.size, w->channels}});
}

// Whether two nests should share a kernel, if only elementwise ops lie between them, the last of
// which gives `between`.
static bool shouldChain(const Costs *costs, const Node *first, const Node *between,
                        const Node *second) {
  if (second->nest.kind == NestAttention)
    return givesScores(first, second);
  bool feeds = second->nest.kind == NestChannelwise;
  const Node *convolution = feeds ? first : second, *middle = feeds ? second : first;
  if (middle->nest.kind != NestChannelwise || convolution->nest.kind != NestConvolution ||
      convolution->inputs[NestWeights]->role != RoleConstant ||
      !dimsEqual(&first->shape, &between->shape))
    return false;
  const Window *w = &convolution->nest.window;
  if (feeds ? chainedProducer(first) || suitsWinograd(w, convolution->shape.sizes[3])
            : !isPlainAxis(&w->y) || !isPlainAxis(&w->x))
    return false;
  return worthChaining(costs, &middle->nest.window, convolution->inputs[NestWeights], between);
}

// Elementwise ops become their user's prologue. A nest may be chained to it.
static bool shouldDefer(const Costs *costs, const Node *root) {
  const Node *user = root->user;
  if (root->exported || root->uses != 1 || user->role != RoleNest ||
      user->inputs[NestInput] != root)
    return false;
  return !root->core || shouldChain(costs, root->core, root, user);
}

void groupNodes(Arena *arena, const Costs *costs, const NodeList *nodes) {
  for (int i = 0; i < nodes->count; i++)
    measureCompactness(nodes->items[i]);
  for (int i = nodes->count - 1; i >= 0; i--) {
    Node *node = nodes->items[i];
    if (!isLive(node))
      continue;
    if (!canJoin(node)) {
      node->root = NULL;
      if (isInlined(node))
        LIST_PUSH(arena, node->members, node);
      else if (node->role == RoleNest || node->role == RoleElementwise)
        node->root = node;
    }
    if (node->root) {
      LIST_PUSH(arena, node->root->members, node);
      if (node->role == RoleNest)
        node->root->core = node;
    }
    for (int k = 0; k < node->inputCount; k++)
      if (node->inputs[k])
        noteUse(node->inputs[k], node);
  }
  for (int i = 0; i < nodes->count; i++) {
    Node *node = nodes->items[i];
    node->deferred = node->root == node && shouldDefer(costs, node);
  }
}
