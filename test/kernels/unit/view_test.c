// Views rearrange digits, and refuse what needs a copy.
#include "test/kernels/unit/fixture.h"

static void expectLayout(const Layout *layout, const char *expected) {
  Text text = {0};
  printLayout(&text, layout);
  expectText(&text, expected);
}

static void rearranging(void) {
  Shape shape = {3, {2, 3, 4}}, moved = {3, {4, 2, 3}};
  View view = counting(ElementF32, 24);
  assert(transposeView(&view, &shape, (int64_t[]){2, 0, 1}));
  expectLayout(&view.layout, "[4*1, 6*4]");
  assert(reverseView(&view, &moved, 0));
  assert(sliceView(&view, &moved, (int64_t[]){1, 0, 1}, &(Shape){3, {2, 2, 2}}));
  static const double expected[] = {6, 10, 18, 22, 5, 9, 17, 21};
  for (int i = 0; i < COUNT_OF(expected); i++)
    assert(constantAt(&view, i) == expected[i]);
  assert(staysInside(&view));
  view.offset += 2;
  assert(!staysInside(&view));
}

static void broadcasting(void) {
  View view = counting(ElementF32, 3);
  assert(broadcastView(&view, &(Shape){2, {3, 1}}, &(Shape){3, {2, 3, 5}}));
  expectLayout(&view.layout, "[2*0, 3*1, 5*0]");
  assert(isRepeated(&view) && !isUniform(&view) && viewBytes(&view) == 12);
  Layout stored = inMemoryOrder(&view.layout);
  expectLayout(&stored, "[3*1]");
}

// After a transpose, the rows of another shape straddle a digit.
static void straddling(void) {
  View view = counting(ElementF32, 6);
  assert(transposeView(&view, &(Shape){2, {2, 3}}, (int64_t[]){1, 0}));
  View before = view;
  assert(!transposeView(&view, &(Shape){2, {2, 3}}, (int64_t[]){1, 0}));
  assert(viewsEqual(&view, &before));
  view = denseConstant(&constants, &view);
  assert(transposeView(&view, &(Shape){2, {2, 3}}, (int64_t[]){1, 0}));
  assert(constantAt(&view, 1) == 4);
}

int main(void) {
  rearranging();
  broadcasting();
  straddling();
  return 0;
}
