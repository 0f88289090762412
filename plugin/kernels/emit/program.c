#include "plugin/kernels/emit/program.h"

#include "plugin/kernels/emit/elementwise.h"
#include <assert.h>

// i16 takes nine bits for the entry, and seven for the way to the next.
static MlirValue evaluateTable(Emitter *e, const View *table, MlirValue x) {
  Size count = layoutSize(&table->layout);
  MlirValue wide = resizeInteger(e, x, ElementI32);
  if (elementIn(x) == ElementI8)
    return lookUp(e, table, fixed(0), count, withInteger(e, "arith.addi", wide, 128));
  MlirValue entry = withInteger(e, "arith.addi", withInteger(e, "arith.shrsi", wide, 7), 256);
  MlirValue base = resizeInteger(e, lookUp(e, table, fixed(0), count, entry), ElementI32);
  MlirValue next = resizeInteger(e, lookUp(e, table, fixed(1), count, entry), ElementI32);
  MlirValue slope = subtract(e, next, base);
  MlirValue way = multiply(e, slope, withInteger(e, "arith.andi", wide, 127));
  return add(e, withInteger(e, "arith.shli", base, 7), way);
}

static MlirValue evaluateTerm(Emitter *e, const Term *term, Position position,
                              const MlirValue *values) {
  if (term->kind == TermLoad)
    return loadView(e, &term->view, position);
  MlirValue operands[MaxArity] = {0};
  for (int k = 0; k < term->operation.arity; k++)
    operands[k] = values[term->operands[k]];
  if (term->operation.kind == OpTable)
    return evaluateTable(e, &term->view, operands[0]);
  return emitElementwise(e, &term->operation, operands);
}

MlirValue evaluate(Emitter *e, const Program *program, Position position, MlirValue nest) {
  MlirValue *values = ARENA_NEW(e->arena, MlirValue, program->count);
  for (int i = 0; i < program->count; i++) {
    const Term *term = &program->terms[i];
    values[i] = term->kind == TermNest ? resizeLanes(e, nest, position.lanes)
                                       : evaluateTerm(e, term, position, values);
  }
  return values[program->count - 1];
}

MlirValue evaluateInput(Emitter *e, const Program *program, Position position) {
  return evaluate(e, program, position, (MlirValue){NULL});
}

void finish(Emitter *e, const Tail *tail, Position position, MlirValue nest) {
  assert(tail->program.element == tail->output.buffer->element);
  storeView(e, &tail->output, position, evaluate(e, &tail->program, position, nest));
}

int vectorsIn(const Emitter *e, int64_t width) {
  return (int)ceilDivide(width, e->settings->target->lanes);
}

Position vectorAt(const Emitter *e, Position first, int64_t width, int n) {
  int64_t lanes = e->settings->target->lanes;
  first.column = shifted(first.column, n * lanes);
  first.lanes = (int)smaller(lanes, width - (n * lanes));
  return first;
}

static void prefetchRow(Emitter *e, const View *view, Position first, int64_t width, bool toWrite) {
  if (!view->buffer || view->buffer->kind == BufferConstant ||
      view->buffer->kind == BufferCounting || !isContiguous(&view->layout))
    return;
  for (int64_t column = 0; column < width;
       column += CacheLineBytes / elementBytes(view->buffer->element))
    prefetchView(e, view, (Position){first.row, shifted(first.column, column), first.columns, 1},
                 toWrite);
}

void prefetchTail(Emitter *e, const Tail *tail, Position first, int64_t width) {
  for (int i = 0; i < tail->program.count; i++)
    if (tail->program.terms[i].kind == TermLoad)
      prefetchRow(e, &tail->program.terms[i].view, first, width, false);
  prefetchRow(e, &tail->output, first, width, true);
}

void finishRow(Emitter *e, const Tail *tail, Position first, int64_t width,
               const MlirValue *values) {
  for (int n = 0; n < vectorsIn(e, width); n++)
    finish(e, tail, vectorAt(e, first, width, n), values[n]);
}
