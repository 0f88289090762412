#include "test/kernels/unit/fixture.h"

#include <stdio.h>
#include <string.h>

Arena arena;
Constants constants = {.arena = &arena};

static Algebra algebra = {.arena = &arena};

Dims dimsFrom(const int64_t *sizes, int rank) {
  Dims dims = {.rank = rank};
  for (int axis = 0; axis < rank; axis++)
    dims.sizes[axis] = sized(sizes[axis]);
  return dims;
}

Size variable(const char *name) {
  return newSymbol(&algebra, &(Symbol){name, 1, 1000000, .typical = 100});
}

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

Product matmulOf(View weights, Size rows, int64_t depth, int64_t columns) {
  Element element = weights.buffer->element, sum = isFloat(element) ? element : ElementI32;
  View input = newBuffer(&arena, BufferForeign, element, &(Dims){2, {rows, sized(depth)}});
  Program result = {ARENA_NEW(&arena, Term, 1), 1, sum, sizeMul(rows, columns)};
  result.terms->kind = TermNest;
  return (Product){
      .kind = OpMatmul,
      .window = {sized(1), sized(depth), plainAxis(rows), plainAxis(sized(1))},
      .columns = sized(columns),
      .input = loadProgram(&arena, &input),
      .weights = weights,
      .tail = {result, newBuffer(&arena, BufferOwned, sum, &(Dims){2, {rows, sized(columns)}})}};
}

void expectText(Text *text, const char *expected) {
  bool same = strcmp(textString(text), expected) == 0;
  if (!same)
    fprintf(stderr, "expected:\n%s\nfound:\n%s\n", expected, textString(text));
  assert(same);
  textFree(text);
}
