#include "plugin/kernels/emit/program.h"

#include "plugin/kernels/emit/elementwise.h"
#include <assert.h>

static MlirValue evaluateTerm(Emitter *e, const Term *term, Position position,
                              const MlirValue *values) {
  if (term->kind == TermLoad)
    return loadView(e, &term->view, position);
  MlirValue operands[MaxArity] = {0};
  for (int k = 0; k < term->operation.arity; k++)
    operands[k] = values[term->operands[k]];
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
  if (!view->buffer || isConstant(view) || innermostDigit(&view->layout).stride != 1)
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
