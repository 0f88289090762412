#include "plugin/kernels/ir/program.h"

#include <string.h>

Program loadProgram(Arena *arena, const View *view) {
  Term *term = ARENA_NEW(arena, Term, 1);
  *term = (Term){.kind = TermLoad, .view = *view};
  return (Program){term, 1, view->buffer->element, layoutSize(&view->layout)};
}

const View *plainView(const Program *program) {
  return program->count == 1 && program->terms[0].kind == TermLoad ? &program->terms[0].view : NULL;
}

Program copyProgram(Arena *arena, const Program *program, int room) {
  Program copy = *program;
  copy.terms = ARENA_NEW(arena, Term, program->count + room);
  memcpy(copy.terms, program->terms, program->count * sizeof(Term));
  return copy;
}

int appendTerm(Program *program, const Term *term) {
  program->terms[program->count] = *term;
  return program->count++;
}

// Equal parameters with other padding may count as different, which is safe.
bool programsEqual(const Program *a, const Program *b) {
  for (int i = 0; i < a->count && i < b->count; i++) {
    const Term *x = &a->terms[i], *y = &b->terms[i];
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
    if (memcmp(&x->operation, &y->operation, sizeof x->operation) != 0 || x->kind != y->kind ||
        !viewsEqual(&x->view, &y->view) ||
        memcmp(x->operands, y->operands, sizeof x->operands) != 0)
      return false;
  }
  return a->count == b->count;
}

Size programRun(const Program *program, Size run) {
  for (int i = 0; i < program->count; i++)
    if (program->terms[i].kind == TermLoad)
      run = evenRun(&program->terms[i].view.layout, run);
  return run;
}

bool programGathers(const Program *program) {
  for (int i = 0; i < program->count; i++) {
    Size stride = innermostDigit(&program->terms[i].view.layout).stride;
    if (!sameSize(stride, 0) && !sameSize(stride, 1))
      return true;
  }
  return false;
}
