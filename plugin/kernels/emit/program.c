#include "plugin/kernels/emit/program.h"

#include <string.h>

Program loadProgram(Arena *arena, const View *view) {
  Term *term = ARENA_NEW(arena, Term, 1);
  *term = (Term){.kind = TermLoad, .view = *view};
  return (Program){term, 1, view->buffer->element, layoutSize(&view->layout)};
}

const View *plainView(const Program *program) {
  return program->count == 1 && program->terms[0].kind == TermLoad ? &program->terms[0].view : NULL;
}

int64_t programRun(const Program *program, int64_t run) {
  for (int i = 0; i < program->count; i++)
    if (program->terms[i].kind == TermLoad)
      run = evenRun(&program->terms[i].view.layout, run);
  return run;
}

bool programGathers(const Program *program) {
  for (int i = 0; i < program->count; i++) {
    int64_t stride = innermostDigit(&program->terms[i].view.layout).stride;
    if (stride != 0 && stride != 1)
      return true;
  }
  return false;
}

void describeProgram(const Program *program, KernelInfo *info) {
  for (int i = 0; i < program->count; i++) {
    const Term *term = &program->terms[i];
    if (term->kind == TermLoad) {
      info->bytes += viewBytes(&term->view);
    } else if (term->kind != TermAnchor) {
      const char *name =
          term->kind == TermClamp ? "clamp" : strchr(opName(term->node->op), '.') + 1;
      describeMore(info, ", %s", name);
    }
  }
}

void describeTail(const Tail *tail, KernelInfo *info) {
  describeProgram(&tail->program, info);
  info->bytes += viewBytes(&tail->output);
}

static MlirValue evaluateTerm(Emitter *e, const Term *term, Position position,
                              const MlirValue *values) {
  if (term->kind == TermLoad)
    return loadView(e, &term->view, position);
  MlirValue operands[MaxArity] = {0};
  for (int k = 0; k < term->arity; k++)
    operands[k] = values[term->operands[k]];
  if (term->kind == TermClamp)
    return clampTo(e, operands[0], term->clamp.min, term->clamp.max, term->clamp.ignoreNan);
  return emitElementwise(e, term->node, operands);
}

MlirValue evaluate(Emitter *e, const Program *program, Position position, MlirValue anchor) {
  MlirValue *values = ARENA_NEW(e->arena, MlirValue, program->count);
  for (int i = 0; i < program->count; i++) {
    const Term *term = &program->terms[i];
    values[i] = term->kind == TermAnchor ? resizeLanes(e, anchor, position.lanes)
                                         : evaluateTerm(e, term, position, values);
  }
  return values[program->count - 1];
}

MlirValue evaluateInput(Emitter *e, const Program *program, Position position) {
  return evaluate(e, program, position, (MlirValue){NULL});
}

void finish(Emitter *e, const Tail *tail, Position position, MlirValue anchor) {
  storeView(e, &tail->output, position, evaluate(e, &tail->program, position, anchor));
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
