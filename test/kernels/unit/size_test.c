// Sizes have one normal form.
#include "test/kernels/unit/fixture.h"

static void expectSize(Size size, const char *expected) {
  Text text = {0};
  printSize(&text, size);
  expectText(&text, expected);
}

static Size afterWindow(Size size, int64_t taps, int64_t stride) {
  return windowCount(&(Axis){size, size, taps, stride, 1, taps / 2, taps / 2});
}

static void windowsThatAgreeAreEqual(void) {
  Size h = variable("h");
  assert(sameSize(afterWindow(h, 3, 1), h));
  assert(sameSize(afterWindow(h, 3, 2), afterWindow(h, 1, 2)));
  assert(sameSize(afterWindow(afterWindow(h, 7, 2), 3, 2), sizeCeil(h, 4)));
  assert(sameSize(afterWindow(sizeMul(h, 32), 3, 2), sizeMul(h, 16)));
  assert(!sameSize(sizeMul(sizeDiv(h, 2), 2), h));
  expectSize(sizeDiv(sizeAdd(sizeMul(h, 6), -3), 4), "floor((h) / 2) + h - 1");
}

static void divisionIsExactOrRefused(void) {
  Size a = variable("a"), b = variable("b"), padded = sizeAdd(a, 2), quotient;
  Size area = sizeMul(sizeMul(padded, sizeAdd(b, 2)), 3);
  expectSize(area, "3 a b + 6 b + 6 a + 12");
  assert(divideExactly(area, padded, &quotient) && sameSize(quotient, sizeAdd(sizeMul(b, 3), 6)));
  assert(!isMultiple(area, a) && !isMultiple(area, 2) && !isMultiple(6, a));
  assert(sameSize(commonDivisor(sizeMul(sizeMul(a, b), 4), sizeMul(b, 6)), sizeMul(b, 2)));
}

static void boundsSettleWhatTheyCan(void) {
  Size n = variable("n");
  assert(sameSize(sizeMin(n, 1), 1) && sameSize(sizeMax(n, sizeAdd(n, 1)), sizeAdd(n, 1)));
  assert(atMost(sizeMin(n, 512), 512) && !atMost(n, 512) && !atMost(512, n));
  assert(sameSize(sizeMin(n, 512), sizeMin(512, n)) && typical(sizeMax(n, 512)) == 512);
}

static void overflowIsNoticed(void) {
  Size power = variable("n"), number = sized(1 << 30);
  for (int i = 0; i < 6; i++) {
    power = sizeMul(power, power);
    number = sizeMul(number, number);
  }
  assert(!isTame(power) && !isTame(number) && !isTame(sizeSub(power, power)));
}

int main(void) {
  windowsThatAgreeAreEqual();
  divisionIsExactOrRefused();
  boundsSettleWhatTheyCan();
  overflowIsNoticed();
  return 0;
}
