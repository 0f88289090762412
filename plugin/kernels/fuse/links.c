#include "plugin/kernels/fuse/links.h"

#include "plugin/kernels/fuse/attention.h"
#include "plugin/kernels/fuse/phases.h"
#include <assert.h>

static View broadcastBias(const Node *node) {
  View bias = node->inputs[NestBias]->view;
  tileView(&bias, &(Dims){1, {sizeOf(node->inputs[NestBias])}}, &(Dims){1, {sizeOf(node)}});
  return bias;
}

// With the weights as the op has them.
static Product productOf(const Link *link) {
  const Node *node = link->node;
  return (Product){.kind = node->kind,
                   .window = node->nest.window,
                   .columns = lastSize(node),
                   .input = link->input,
                   .weights = node->inputs[NestWeights]->view,
                   .bias = node->kind == OpMatmul ? (View){0} : broadcastBias(node),
                   .inputZero = node->nest.inputZero,
                   .weightZero = node->nest.weightZero,
                   .rounding = node->nest.rounding,
                   .tail = link->tail};
}

static const Product *convolutionOf(Sequence *sequence, const Link *link) {
  Product *product = ARENA_NEW(sequence->arena, Product, 1);
  *product = productOf(link);
  Dims matrix = {2, {product->columns, depthOf(product)}};
  while (!transposeView(&product->weights, &matrix, (int64_t[]){1, 0}))
    product->weights = denseCopy(sequence, &product->weights);
  return product;
}

static Channelwise channelwiseOf(Sequence *sequence, const Link *link) {
  const Node *node = link->node;
  const Nest *nest = &node->nest;
  Channelwise op = {.kind = node->kind,
                    .window = nest->window,
                    .multiplier = known(lastSize(node)) / known(nest->window.channels),
                    .inputZero = nest->inputZero,
                    .weightZero = nest->weightZero,
                    .outputZero = nest->outputZero,
                    .ignoreNan = nest->ignoreNan,
                    .tail = link->tail};
  Dims shape = inputShape(&nest->window);
  op.input = materializeRows(sequence, &link->input, &shape, op.strides);
  if (node->kind == OpDepthwiseConv2d) {
    op.weights = node->inputs[NestWeights]->view;
    op.bias = broadcastBias(node);
  }
  return op;
}

static void addChain(Sequence *sequence, const Link *links, int count) {
  const Link *middle = links->node->nest.kind == NestChannelwise ? links : links + 1;
  assert(middle->node->nest.kind == NestChannelwise && middle + 2 >= links + count);
  Chain chain = {0};
  if (middle > links)
    chain.before = convolutionOf(sequence, links);
  if (middle + 1 < links + count)
    chain.after = convolutionOf(sequence, middle + 1);
  chain.middle = channelwiseOf(sequence, middle);
  addKernel(sequence, KernelChain)->chain = chain;
}

static void addReduction(Sequence *sequence, const Link *link) {
  const Node *node = link->node;
  const Dims *shape = &node->inputs[NestInput]->shape;
  Reduction r = {.kind = node->kind,
                 .outer = sized(1),
                 .length = shape->sizes[node->nest.axis],
                 .inner = sized(1),
                 .input = link->input,
                 .ignoreNan = node->nest.ignoreNan,
                 .place = node->element,
                 .tail = link->tail};
  for (int axis = 0; axis < shape->rank; axis++) {
    Size *part = axis < node->nest.axis ? &r.outer : &r.inner;
    if (axis != node->nest.axis)
      *part = sizeMul(*part, shape->sizes[axis]);
  }
  addKernel(sequence, KernelReduction)->reduction = r;
}

static void addResize(Sequence *sequence, const Link *link) {
  const Node *node = link->node;
  Resize resize = {.batch = node->shape.sizes[0],
                   .channels = node->shape.sizes[3],
                   .y = node->nest.y,
                   .x = node->nest.x,
                   .bilinear = node->nest.bilinear,
                   .input = materialize(sequence, &link->input),
                   .tail = link->tail};
  addKernel(sequence, KernelResize)->resize = resize;
}

static void addGather(Sequence *sequence, const Link *link) {
  const Node *node = link->node;
  Indexing gather = {.batch = node->shape.sizes[0],
                     .rows = node->inputs[NestInput]->shape.sizes[1],
                     .count = node->shape.sizes[1],
                     .columns = lastSize(node),
                     .table = materialize(sequence, &link->input),
                     .indices = node->inputs[1]->view,
                     .tail = link->tail};
  addKernel(sequence, KernelGather)->indexing = gather;
}

static void addSort(Sequence *sequence, const Link *link) {
  const Node *node = link->node;
  addKernel(sequence, KernelSort)->sort =
      (Sort){node->shape.sizes[0], lastSize(node->inputs[NestInput]), lastSize(node), link->input,
             link->tail};
}

void addLinks(Sequence *sequence, const Link *links, int count) {
  Product product;
  NestKind kind = links[count - 1].node->nest.kind;
  if (count > 1 && kind != NestAttention)
    kind = NestChannelwise;
  switch (kind) {
  case NestAttention:
    addAttention(sequence, count > 1 ? links : NULL, &links[count - 1]);
    break;
  case NestGather:
    addGather(sequence, links);
    break;
  case NestSort:
    addSort(sequence, links);
    break;
  case NestConvolution:
    product = *convolutionOf(sequence, links);
    addKernel(sequence, KernelProduct)->product = product;
    break;
  case NestMatmul:
    addKernel(sequence, KernelProduct)->product = productOf(links);
    break;
  case NestTransposed:
    product = productOf(links);
    addPhases(sequence, &product);
    break;
  case NestChannelwise:
    addChain(sequence, links, count);
    break;
  case NestReduction:
    addReduction(sequence, links);
    break;
  case NestResize:
    addResize(sequence, links);
    break;
  }
}
