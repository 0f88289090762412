#include "plugin/kernels/pack/pack.h"

#include "plugin/kernels/pack/bytes.h"
#include "plugin/support/pages.h"
#include <assert.h>

static void packView(Arena *arena, const View *view) {
  Buffer *buffer = view->buffer;
  assert(!buffer || staysInside(view));
  if (!buffer || buffer->kind != BufferConstant || buffer->bytes || isReadAsStored(buffer))
    return;
  buffer->bytes = arenaDetachable(arena, (size_t)bufferBytes(buffer));
  writeConstant(buffer, buffer->bytes);
  const Recipe *origin = buffer->recipe;
  while (origin->source.buffer)
    origin = origin->source.buffer->recipe;
  doneReading(origin->stored.data, (size_t)bufferBytes(buffer));
}

static void packProgram(Arena *arena, const Program *program) {
  for (int i = 0; i < program->count; i++)
    packView(arena, &program->terms[i].view);
}

static void packProduct(Arena *arena, const ProductSchedule *s) {
  if (!s)
    return;
  packProgram(arena, &s->product.input);
  packView(arena, s->packed.buffer ? &s->packed : &s->product.weights);
  packView(arena, &s->narrow.scales);
  packView(arena, &s->spills);
  packView(arena, &s->offsets);
  packView(arena, &s->product.bias);
  packProgram(arena, &s->product.tail.program);
}

static void packWinograd(Arena *arena, const WinogradSchedule *s) {
  const View *views[] = {&s->input, &s->zeros, &s->packed, &s->signs, &s->product->bias};
  for (int i = 0; i < COUNT_OF(views); i++)
    packView(arena, views[i]);
  packProgram(arena, &s->product->tail.program);
}

static void packChain(Arena *arena, const ChainSchedule *s) {
  const Channelwise *op = &s->middle.op;
  packProduct(arena, s->before);
  packView(arena, &op->input);
  packView(arena, &op->weights);
  packView(arena, &op->bias);
  packProgram(arena, &op->tail.program);
  packProduct(arena, s->after);
}

static void packIndexing(Arena *arena, const IndexingSchedule *s) {
  packView(arena, s->narrow.bits ? &s->narrow.words : &s->op.table);
  packView(arena, &s->narrow.scales);
  packView(arena, &s->op.indices);
  packView(arena, &s->op.updates);
  packProgram(arena, &s->op.tail.program);
}

static void packSchedule(Arena *arena, const Schedule *s) {
  const Kernel *kernel = s->kernel;
  switch (s->algorithm) {
  case ByMap:
    packProgram(arena, &kernel->map.program);
    break;
  case ByTiles:
    packProduct(arena, &s->product);
    break;
  case ByWinograd:
    packWinograd(arena, &s->winograd);
    break;
  case ByChain:
    packChain(arena, &s->chain);
    break;
  case ByReduction:
    packProgram(arena, &kernel->reduction.input);
    packProgram(arena, &kernel->reduction.tail.program);
    break;
  case ByResize:
    packView(arena, &kernel->resize.input);
    packProgram(arena, &kernel->resize.tail.program);
    break;
  case ByGather:
  case ByScatter:
    packIndexing(arena, &s->indexing);
    break;
  case ByTournament:
    packProgram(arena, &kernel->sort.keys);
    packProgram(arena, &kernel->sort.tail.program);
    break;
  case ByAttention:
    packProgram(arena, &kernel->attention.queries);
    packView(arena, &kernel->attention.keys);
    packProgram(arena, &kernel->attention.scores);
    packView(arena, &kernel->attention.values);
    packProgram(arena, &kernel->attention.tail.program);
    break;
  }
}

void packConstants(const Sequence *sequence, const ScheduleList *schedules) {
  for (int i = 0; i < schedules->count; i++)
    packSchedule(sequence->arena, schedules->items[i]);
  for (int i = 0; i < sequence->exports.count; i++) {
    View whole = wholeView(sequence->exports.items[i].buffer);
    packView(sequence->arena, &whole);
  }
}
