#include "plugin/kernels/nests/chain.h"

#include "plugin/kernels/nests/product_plan.h"

// Weights are read again for each row, so they share the second-level cache with the ring.
enum { SmallestTensorBytes = 256 << 10, LargestWeightBytes = 64 << 10, NarrowestRow = 20 };

bool worthChaining(const Window *middle, int64_t weightBytes, const Tensor *between) {
  return elementCount(&between->shape) * elementBytes(between->element) >= SmallestTensorBytes &&
         weightBytes <= LargestWeightBytes && between->shape.sizes[2] >= NarrowestRow &&
         middle->y.size >= 3 * spanOf(&middle->y);
}

static void addLink(KernelInfo *info, const KernelInfo *link, const Tail *passedOn) {
  info->flops += link->flops;
  info->bytes += link->bytes - (passedOn ? 2 * viewBytes(&passedOn->output) : 0);
  describeMore(info, *info->description ? "; %s %s" : "%s %s", link->kind, link->description);
}

static KernelInfo describeChain(const Chain *chain, const ChannelwisePlan *middle) {
  KernelInfo link = describeChannelwise(middle), info = {.kind = "chain"};
  if (!chain->beforeTail && !chain->afterTail)
    return link;
  if (chain->beforeTail) {
    KernelInfo before = describeProduct(&chain->before, chain->beforeTail);
    addLink(&info, &before, chain->beforeTail);
  }
  addLink(&info, &link, chain->afterTail ? chain->middleTail : NULL);
  if (chain->afterTail) {
    KernelInfo after = describeProduct(&chain->after, chain->afterTail);
    addLink(&info, &after, NULL);
  }
  return info;
}

// Makes one row of a tensor land at `room`.
static void bindRow(Emitter *e, const View *tensor, Index row, int64_t length, Address room) {
  bindView(e, tensor, pointerTo(e, advance(e, room, times(e, row, -length))));
}

// Computes the input rows that this output row needs and the one before it did not.
static void feedRing(Emitter *e, const ProductPlan *before, const ChannelwisePlan *middle,
                     Index row, Index done) {
  const Axis *axis = &middle->op.window.y;
  const View *tensor = &before->tail->output;
  int64_t span = spanOf(axis), length = middle->op.window.x.size * middle->op.window.channels;
  Address ring = scratch(e, tensor->buffer->element, span * length);
  Index y = modulo(e, row, axis->outputs), image = quotient(e, row, axis->outputs);
  Index top = shifted(times(e, y, axis->stride), -axis->before);
  Index kept = times(e, least(e, least(e, y, done), fixed(1)), larger(0, span - axis->stride));
  Range fresh;
  fresh.begin = greatest(e, plus(e, top, kept), fixed(0));
  fresh.end = least(e, shifted(top, span), fixed(axis->size));
  Loop loop = beginPlainLoop(e, fresh);
  Index number = plus(e, times(e, image, axis->size), loop.index);
  bindRow(e, tensor, number, length,
          advance(e, ring, times(e, modulo(e, loop.index, span), length)));
  emitMatrix(e, before, number);
  endPlainLoop(e, &loop);
  bindView(e, tensor, pointerTo(e, ring));
}

void emitChain(const Site *site, const Chain *chain) {
  const Window *w = &chain->middle.window;
  ChannelwisePlan middle = planChannelwise(site, &chain->middle, chain->middleTail);
  ProductPlan before = {0}, after = {0};
  if (chain->beforeTail)
    before = planProduct(site, &chain->before, chain->beforeTail, true);
  if (chain->afterTail)
    after = planProduct(site, &chain->after, chain->afterTail, true);
  middle.ring = chain->beforeTail != NULL;

  KernelInfo info = describeChain(chain, &middle);
  Emitter kernel = beginKernel(site, &info), *e = &kernel;
  Range rows = ownShare(e, w->batch * w->y.outputs);
  Loop row = beginPlainLoop(e, rows);
  if (chain->beforeTail)
    feedRing(e, &before, &middle, row.index, minus(e, row.index, rows.begin));
  if (chain->afterTail) {
    const View *tensor = &chain->middleTail->output;
    int64_t length = w->x.outputs * middle.columns;
    bindRow(e, tensor, row.index, length, scratch(e, tensor->buffer->element, length));
  }
  emitChannelwiseRow(e, &middle, row.index);
  if (chain->afterTail)
    emitMatrix(e, &after, row.index);
  endPlainLoop(e, &row);
  endKernel(e);
}
