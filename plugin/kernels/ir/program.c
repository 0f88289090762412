#include "plugin/kernels/ir/program.h"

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
