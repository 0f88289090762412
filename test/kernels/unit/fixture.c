#include "test/kernels/unit/fixture.h"

#include <stdio.h>
#include <string.h>

Arena arena;
Constants constants = {.arena = &arena};

Settings settingsFor(const char *target) {
  assert(findTarget(target));
  return (Settings){findTarget(target), 1, .outlined = true, .maxConstantGrowth = 2};
}

View counting(Element element, int64_t count) {
  void *data = arenaZeroed(&arena, count, elementBytes(element));
  for (int64_t i = 0; i < count; i++)
    storeReal(data, element, i, (double)i);
  return storedConstant(&constants, (Stored){data, element, false}, count, false);
}

Product matmulOf(View weights, int64_t rows, int64_t depth, int64_t columns) {
  Element element = weights.buffer->element, sum = isFloat(element) ? element : ElementI32;
  View input = newBuffer(&arena, BufferForeign, element, &(Shape){2, {rows, depth}});
  Program result = {ARENA_NEW(&arena, Term, 1), 1, sum, rows * columns};
  result.terms->kind = TermNest;
  return (Product){
      .kind = OpMatmul,
      .window = {1, depth, plainAxis(rows), plainAxis(1)},
      .columns = columns,
      .input = loadProgram(&arena, &input),
      .weights = weights,
      .tail = {result, newBuffer(&arena, BufferOwned, sum, &(Shape){2, {rows, columns}})}};
}

void expectText(Text *text, const char *expected) {
  bool same = strcmp(textString(text), expected) == 0;
  if (!same)
    fprintf(stderr, "expected:\n%s\nfound:\n%s\n", expected, textString(text));
  assert(same);
  textFree(text);
}
