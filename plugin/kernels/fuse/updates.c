#include "plugin/kernels/fuse/updates.h"

#include "plugin/kernels/fuse/place.h"

static void copyBase(Sequence *sequence, Node *node) {
  View own = ownBuffer(sequence->arena, node);
  copyView(sequence, &node->view, &own);
  node->view = own;
}

static void addInsertion(Sequence *sequence, Node *node) {
  const Node *inserted = node->inputs[1];
  View part = node->view;
  while (!sliceView(&part, &node->shape, node->movement.starts, &inserted->shape)) {
    copyBase(sequence, node);
    part = node->view;
  }
  copyView(sequence, &inserted->view, &part);
}

void addUpdate(Sequence *sequence, Node *node) {
  node->view = node->inputs[0]->view;
  node->fleeting = true;
  if (!mayOverwrite(node->inputs[0]))
    copyBase(sequence, node);
  if (node->kind == OpSlice) {
    addInsertion(sequence, node);
    return;
  }
  const Size *sizes = node->shape.sizes;
  addKernel(sequence, KernelScatter)->indexing = (Indexing){.batch = sizes[0],
                                                            .rows = sizes[1],
                                                            .count = lastSize(node->inputs[1]),
                                                            .columns = sizes[2],
                                                            .table = node->view,
                                                            .indices = node->inputs[1]->view,
                                                            .updates = node->inputs[2]->view,
                                                            .combine = node->movement.combine};
}

void addWrites(Sequence *sequence, Node *const *writes, int count) {
  View *sources = ARENA_NEW(sequence->arena, View, count);
  for (int i = 0; i < count; i++) {
    sources[i] = writes[i]->inputs[0]->view;
    if (sources[i].buffer->kind == BufferCell && !viewsEqual(&sources[i], &writes[i]->view))
      sources[i] = denseCopy(sequence, &sources[i]);
  }
  for (int i = 0; i < count; i++)
    if (!viewsEqual(&sources[i], &writes[i]->view))
      copyView(sequence, &sources[i], &writes[i]->view);
}
