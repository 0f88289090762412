#include "plugin/kernels/pack/pack.h"

#include "plugin/kernels/pack/bytes.h"
#include "plugin/support/pages.h"
#include <assert.h>

typedef struct {
  Arena *arena;
  Deferrals *deferrals;
} Packer;

static void defer(const Packer *packer, Buffer *buffer) {
  Deferred deferred;
  Deferrals *all = packer->deferrals;
  buffer->bytes = deferConstant(packer->arena, buffer, &deferred);
  buffer->codedBytes = codedBytes(&deferred);
  pointerMapSet(packer->arena, &all->positions, buffer->bytes, all->forms.count);
  LIST_PUSH(packer->arena, all->forms, deferred);
}

static void packView(const Packer *packer, const View *view) {
  Buffer *buffer = view->buffer;
  assert(!buffer || staysInside(view));
  if (!buffer || buffer->kind != BufferConstant || buffer->bytes || isReadAsStored(buffer))
    return;
  if (packer->deferrals && isForm(buffer)) {
    defer(packer, buffer);
  } else {
    buffer->bytes = arenaDetachable(packer->arena, (size_t)bufferBytes(buffer));
    writeConstant(buffer, buffer->bytes);
  }
  const Recipe *origin = buffer->recipe;
  while (origin->source.buffer)
    origin = origin->source.buffer->recipe;
  doneReading(origin->stored.data, (size_t)bufferBytes(buffer));
}

static void packProgram(const Packer *packer, const Program *program) {
  for (int i = 0; i < program->count; i++)
    packView(packer, &program->terms[i].view);
}

static void packProduct(const Packer *packer, const ProductSchedule *s) {
  if (!s)
    return;
  packProgram(packer, &s->product.input);
  packView(packer, s->packed.buffer ? &s->packed : &s->product.weights);
  packView(packer, &s->narrow.scales);
  packView(packer, &s->spills);
  packView(packer, &s->offsets);
  packView(packer, &s->product.bias);
  packProgram(packer, &s->product.tail.program);
}

static void packWinograd(const Packer *packer, const WinogradSchedule *s) {
  const View *views[] = {&s->input, &s->zeros, &s->packed, &s->signs, &s->product->bias};
  for (int i = 0; i < COUNT_OF(views); i++)
    packView(packer, views[i]);
  packProgram(packer, &s->product->tail.program);
}

static void packChain(const Packer *packer, const ChainSchedule *s) {
  const Channelwise *op = &s->middle.op;
  packProduct(packer, s->before);
  packView(packer, &op->input);
  packView(packer, &op->weights);
  packView(packer, &op->bias);
  packProgram(packer, &op->tail.program);
  packProduct(packer, s->after);
}

static void packIndexing(const Packer *packer, const IndexingSchedule *s) {
  packView(packer, s->narrow.bits ? &s->narrow.words : &s->op.table);
  packView(packer, &s->narrow.scales);
  packView(packer, &s->op.indices);
  packView(packer, &s->op.updates);
  packProgram(packer, &s->op.tail.program);
}

static void packSchedule(const Packer *packer, const Schedule *s) {
  const Kernel *kernel = s->kernel;
  switch (s->algorithm) {
  case ByMap:
    packProgram(packer, &kernel->map.program);
    break;
  case ByTiles:
    packProduct(packer, &s->product);
    break;
  case ByWinograd:
    packWinograd(packer, &s->winograd);
    break;
  case ByChain:
    packChain(packer, &s->chain);
    break;
  case ByReduction:
    packProgram(packer, &kernel->reduction.input);
    packProgram(packer, &kernel->reduction.tail.program);
    break;
  case ByResize:
    packView(packer, &kernel->resize.input);
    packProgram(packer, &kernel->resize.tail.program);
    break;
  case ByGather:
  case ByScatter:
    packIndexing(packer, &s->indexing);
    break;
  case ByTournament:
    packProgram(packer, &kernel->sort.keys);
    packProgram(packer, &kernel->sort.tail.program);
    break;
  case ByAttention:
    packProgram(packer, &kernel->attention.queries);
    packView(packer, &kernel->attention.keys);
    packProgram(packer, &kernel->attention.scores);
    packView(packer, &kernel->attention.values);
    packProgram(packer, &kernel->attention.tail.program);
    break;
  }
}

void packConstants(const Sequence *sequence, const ScheduleList *schedules, Deferrals *deferrals) {
  Packer packer = {sequence->arena, deferrals};
  for (int i = 0; i < schedules->count; i++)
    packSchedule(&packer, schedules->items[i]);
  for (int i = 0; i < sequence->exports.count; i++) {
    View whole = wholeView(sequence->exports.items[i].buffer);
    packView(&packer, &whole);
  }
}
