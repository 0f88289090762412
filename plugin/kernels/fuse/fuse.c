#include "plugin/kernels/fuse/fuse.h"

#include "plugin/kernels/fuse/group.h"
#include "plugin/kernels/fuse/links.h"
#include "plugin/kernels/fuse/place.h"
#include "plugin/kernels/fuse/terms.h"
#include <assert.h>

static Tail tailOf(Sequence *sequence, Node *root) {
  if (!root->view.buffer)
    root->view = ownBuffer(sequence->arena, root);
  return (Tail){programOf(sequence, root), root->view};
}

static void addRoot(Sequence *sequence, Node *root) {
  if (!root->core) {
    Tail tail = tailOf(sequence, root);
    addKernel(sequence, KernelMap)->map = tail;
    return;
  }
  sequence->origin.location = root->core->origin;
  Link links[MostLinks];
  int first = MostLinks;
  for (; root && first > 0; root = chainedProducer(root->core))
    links[--first] = (Link){.node = root->core, .tail = tailOf(sequence, root)};
  assert(!root);
  for (int i = first; i < MostLinks; i++) {
    const Node *input = links[i].node->inputs[NestInput];
    links[i].input = input->view.buffer ? loadProgram(sequence->arena, &input->view)
                                        : programOf(sequence, input);
  }
  addLinks(sequence, &links[first], MostLinks - first);
}

static View viewOf(Sequence *sequence, const Node *node) {
  View view = node->inputs[0]->view;
  while (!rearrange(node, &view))
    view = denseCopy(sequence, &view);
  return view;
}

// Each axis in turn loses the slabs before and after the data.
static void fillBorder(Sequence *sequence, const Node *pad) {
  const Shape *data = &pad->inputs[0]->shape, *whole = &pad->shape;
  int64_t dataStarts[MaxRank], starts[MaxRank] = {0};
  joinStarts(pad, 0, dataStarts);
  Shape slab = *whole;
  for (int axis = 0; axis < whole->rank; axis++) {
    int64_t dataEnd = dataStarts[axis] + data->sizes[axis];
    for (int side = 0; side < 2; side++) {
      starts[axis] = side ? dataEnd : 0;
      slab.sizes[axis] = side ? whole->sizes[axis] - dataEnd : dataStarts[axis];
      if (slab.sizes[axis] == 0)
        continue;
      View border = pad->view, value = pad->inputs[2]->view;
      sliceView(&border, whole, starts, &slab);
      value.layout = stridedLayout(elementCount(&slab), 0);
      copyView(sequence, &value, &border);
    }
    starts[axis] = dataStarts[axis];
    slab.sizes[axis] = data->sizes[axis];
  }
}

// Copies the inputs that were not written in place.
static void addJoin(Sequence *sequence, const Node *join) {
  for (int i = 0; i < joinedCount(join); i++) {
    View part = joinedPart(join, i);
    if (!viewsEqual(&part, &join->inputs[i]->view))
      copyView(sequence, &join->inputs[i]->view, &part);
  }
  if (join->kind == OpPad)
    fillBorder(sequence, join);
}

// Whether the view is a whole buffer of the node's type, which no tensor stands for yet.
static bool canBecomeTensor(const Node *node) {
  const Buffer *buffer = node->view.buffer;
  Layout dense = stridedLayout(sizeOf(node), 1);
  return buffer->kind == BufferOwned && !buffer->exported &&
         shapesEqual(&buffer->shape, &node->shape) && layoutsEqual(&node->view.layout, &dense);
}

// A splat has one element.
static View exportedConstant(Constants *constants, const Node *node) {
  Recipe recipe = {RecipeCopy, .source = node->view};
  if (!isUniform(&node->view))
    return shapedConstant(constants, &recipe, node->element, &node->shape);
  recipe.source.layout = (Layout){0};
  return shapedConstant(constants, &recipe, node->element, &(Shape){0});
}

static void addExport(Sequence *sequence, const Node *node) {
  View view = node->view;
  if (node->role == RoleConstant && node->element != ElementBool &&
      (!isRepeated(&view) || isUniform(&view))) {
    view = exportedConstant(sequence->constants, node);
  } else if (!canBecomeTensor(node)) {
    view = ownBuffer(sequence->arena, node);
    copyView(sequence, &node->view, &view);
  }
  view.buffer->exported = true;
  LIST_PUSH(sequence->arena, sequence->exports, ((Export){view.buffer, node->origin}));
}

static void addNode(Sequence *sequence, Node *node) {
  Origin own = {node->origin, node->origin};
  sequence->origin = own;
  if (node->root == node && !node->deferred)
    addRoot(sequence, node);
  else if (node->role == RoleJoin)
    addJoin(sequence, node);
  else if (node->role == RoleView && !node->root)
    node->view = viewOf(sequence, node);
  sequence->origin = own;
  if (node->exported)
    addExport(sequence, node);
}

Sequence fuseNodes(Constants *constants, const Costs *costs, const NodeList *nodes) {
  Sequence sequence = {.arena = constants->arena, .constants = constants};
  groupNodes(sequence.arena, costs, nodes);
  placeNodes(sequence.arena, nodes);
  for (int i = 0; i < nodes->count; i++)
    if (isLive(nodes->items[i]))
      addNode(&sequence, nodes->items[i]);
  return sequence;
}
