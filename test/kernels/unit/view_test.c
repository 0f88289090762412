// Views rearrange digits, and refuse what needs a copy.
#include "test/kernels/unit/fixture.h"

static void expectLayout(const Layout *layout, const char *expected) {
  Text text = {0};
  printLayout(&text, layout);
  expectText(&text, expected);
}

static void rearranging(void) {
  Dims shape = DIMS(2, 3, 4), moved = DIMS(4, 2, 3);
  View view = counting(ElementF32, 24);
  assert(transposeView(&view, &shape, (int64_t[]){2, 0, 1}));
  expectLayout(&view.layout, "[4*1, 6*4]");
  assert(reverseView(&view, &moved, 0));
  assert(sliceView(&view, &moved, DIMS(1, 0, 1).sizes, &DIMS(2, 2, 2)));
  static const double expected[] = {6, 10, 18, 22, 5, 9, 17, 21};
  for (int i = 0; i < COUNT_OF(expected); i++)
    assert(constantAt(&view, i) == expected[i]);
  assert(staysInside(&view));
  view.offset = sizeAdd(view.offset, 2);
  assert(!staysInside(&view));
}

static void broadcasting(void) {
  View view = counting(ElementF32, 3);
  assert(broadcastView(&view, &DIMS(3, 1), &DIMS(2, 3, 5)));
  expectLayout(&view.layout, "[2*0, 3*1, 5*0]");
  assert(isRepeated(&view) && !isUniform(&view) && viewBytes(&view) == 12);
  Layout stored = inMemoryOrder(&view.layout);
  expectLayout(&stored, "[3*1]");
}

// After a transpose, the rows of another shape straddle a digit.
static void straddling(void) {
  View view = counting(ElementF32, 6);
  assert(transposeView(&view, &DIMS(2, 3), (int64_t[]){1, 0}));
  View before = view;
  assert(!transposeView(&view, &DIMS(2, 3), (int64_t[]){1, 0}));
  assert(viewsEqual(&view, &before));
  view = denseConstant(&constants, &view);
  assert(transposeView(&view, &DIMS(2, 3), (int64_t[]){1, 0}));
  assert(constantAt(&view, 1) == 4);
}

static void variableHeads(void) {
  Size batch = variable("b"), length = variable("n");
  Dims heads = {4, {batch, length, sized(12), sized(32)}};
  View view = newBuffer(&arena, BufferForeign, ElementF32, &heads);
  assert(transposeView(&view, &heads, (int64_t[]){0, 2, 1, 3}));
  expectLayout(&view.layout, "[(b)*(384 n), 12*32, (n)*384, 32*1]");
  Layout matrices, one;
  assert(splitLayout(&view.layout, sizeMul(length, 32), &matrices, &one));
  expectLayout(&one, "[(n)*384, 32*1]");
  assert(!splitLayout(&view.layout, sized(64), &matrices, &one));
}

int main(void) {
  variableHeads();
  rearranging();
  broadcasting();
  straddling();
  return 0;
}
