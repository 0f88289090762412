#include "plugin/kernels/fuse/fuse.h"

#include "plugin/kernels/fuse/group.h"
#include "plugin/kernels/fuse/links.h"
#include "plugin/kernels/fuse/masks.h"
#include "plugin/kernels/fuse/place.h"
#include "plugin/kernels/fuse/terms.h"
#include "plugin/kernels/fuse/updates.h"
#include <assert.h>

static Tail tailOf(Sequence *sequence, Node *root) {
  root->fleeting = !root->view.buffer;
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

static void rearrangeOrCopy(Sequence *sequence, const Node *node, View *view) {
  while (!rearrange(node, view))
    *view = denseCopy(sequence, view);
}

// A program is rearranged by rearranging what it reads.
static void addView(Sequence *sequence, Node *node) {
  const Node *input = node->inputs[0];
  if (!input->program.terms) {
    node->view = input->view;
    node->fleeting = mayOverwrite(input) && node->kind != OpConv3d && !node->movement.stretches;
    rearrangeOrCopy(sequence, node, &node->view);
    return;
  }
  node->program = copyProgram(sequence->arena, &input->program, 0);
  node->program.size = sizeOf(node);
  for (int i = 0; i < node->program.count; i++)
    if (node->program.terms[i].kind == TermLoad)
      rearrangeOrCopy(sequence, node, &node->program.terms[i].view);
}

// Each axis in turn loses the slabs before and after the data.
static void fillBorder(Sequence *sequence, const Node *pad) {
  const Dims *data = &pad->inputs[0]->shape, *whole = &pad->shape;
  Size dataStarts[MaxRank], starts[MaxRank] = {0};
  joinStarts(pad, 0, dataStarts);
  Dims slab = *whole;
  for (int axis = 0; axis < whole->rank; axis++) {
    Size dataEnd = sizeAdd(dataStarts[axis], data->sizes[axis]);
    for (int side = 0; side < 2; side++) {
      starts[axis] = side ? dataEnd : sized(0);
      slab.sizes[axis] = side ? sizeSub(whole->sizes[axis], dataEnd) : dataStarts[axis];
      if (sameSize(slab.sizes[axis], 0))
        continue;
      View border = pad->view, value = pad->inputs[2]->view;
      sliceView(&border, whole, starts, &slab);
      value.layout = stridedLayout(countOf(&slab), 0);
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
  return buffer->kind == BufferOwned && !buffer->exported && sameSize(node->view.offset, 0) &&
         dimsEqual(&buffer->shape, &node->shape) && layoutsEqual(&node->view.layout, &dense);
}

// A splat has one element.
static View exportedConstant(Constants *constants, const Node *node) {
  Recipe recipe = {RecipeCopy, .source = node->view};
  if (!isUniform(&node->view))
    return shapedConstant(constants, &recipe, node->element, &node->shape);
  recipe.source.layout = (Layout){0};
  return shapedConstant(constants, &recipe, node->element, &(Dims){0});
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
  sequence->block = node->block;
  if (node->root == node && !node->deferred)
    addRoot(sequence, node);
  else if (node->role == RoleJoin)
    addJoin(sequence, node);
  else if (node->role == RoleView && !node->root)
    addView(sequence, node);
  else if (node->role == RoleUpdate)
    addUpdate(sequence, node);
  else if (node->role == RoleElementwise && isInlined(node))
    node->program = programOf(sequence, node);
  sequence->origin = own;
  if (node->exported)
    addExport(sequence, node);
}

Sequence fuseNodes(Constants *constants, const Costs *costs, const NodeList *nodes) {
  Sequence sequence = {.arena = constants->arena, .constants = constants};
  groupNodes(sequence.arena, costs, nodes);
  placeNodes(sequence.arena, nodes);
  for (int i = 0, writes = 0; i < nodes->count; i++) {
    Node **node = &nodes->items[i];
    if (isLive(*node))
      addNode(&sequence, *node);
    writes = (*node)->role == RoleWrite ? writes + 1 : 0;
    if (writes > 0 &&
        (i + 1 == nodes->count || node[1]->role != RoleWrite || node[1]->block != (*node)->block)) {
      addWrites(&sequence, node + 1 - writes, writes);
      writes = 0;
    }
  }
  return sequence;
}
