#include "plugin/kernels/nests/toomcook.h"

#include <math.h>

// base + factor * x
static MlirValue addScaled(Emitter *e, MlirValue base, double factor, MlirValue x) {
  if (factor == 1 || factor == -1)
    return (factor > 0 ? add : subtract)(e, base, x);
  if (!isFloat(elementIn(x)))
    return (factor > 0 ? add : subtract)(e, base, multiply(e, x, splatLike(e, x, fabs(factor))));
  return multiplyAdd(e, x, splatLike(e, x, factor), base);
}

static Points pointsFor(int outputs, MlirValue value) {
  return (Points){outputs, !isFloat(elementIn(value))};
}

// Applies the product of (x^2 - p^2) over all pairs but one to d[0], d[2], ...
static MlirValue evenProduct(Emitter *e, int outputs, int without, const MlirValue *d) {
  Points kind = pointsFor(outputs, d[0]);
  double a = pairPoint(kind, without == 0), b = pairPoint(kind, 1);
  int factors = (outputs / 2) - (without >= 0);
  if (factors < 2)
    return factors ? addScaled(e, d[2], -a * a, d[0]) : d[0];
  return addScaled(e, addScaled(e, d[4], -((a * a) + (b * b)), d[2]), a * a * b * b, d[0]);
}

static void inputLine(Emitter *e, int outputs, const MlirValue *d, MlirValue *points) {
  Points kind = pointsFor(outputs, d[0]);
  points[0] = evenProduct(e, outputs, -1, d);
  for (int pair = 0; pair < outputs / 2; pair++) {
    MlirValue even = evenProduct(e, outputs, pair, d + 2),
              odd = evenProduct(e, outputs, pair, d + 1);
    points[1 + (2 * pair)] = addScaled(e, even, pairPoint(kind, pair), odd);
    points[2 + (2 * pair)] = addScaled(e, even, -pairPoint(kind, pair), odd);
  }
  points[outputs + 1] = evenProduct(e, outputs, -1, d + 1);
}

// `y` starts as nulls.
static void outputLine(Emitter *e, int outputs, const MlirValue *points, MlirValue *y) {
  Points kind = pointsFor(outputs, points[0]);
  MlirValue last = points[outputs + 1];
  y[0] = points[0];
  y[outputs == 2 ? 1 : 3] =
      lateGain(kind) == 1 ? last : multiply(e, last, splatLike(e, last, lateGain(kind)));
  for (int pair = 0; pair < outputs / 2; pair++) {
    MlirValue positive = points[1 + (2 * pair)], negative = points[2 + (2 * pair)];
    MlirValue parts[] = {add(e, positive, negative), subtract(e, positive, negative)};
    double power = 1;
    for (int i = 0; i < outputs; i++) {
      y[i] = mlirValueIsNull(y[i]) ? multiply(e, parts[i % 2], splatLike(e, positive, power))
                                   : addScaled(e, y[i], power, parts[i % 2]);
      power *= pairPoint(kind, pair);
    }
  }
}

typedef void (*Line)(Emitter *e, int outputs, const MlirValue *from, MlirValue *to);

// Each half transforms the rows and transposes the result.
static void transformSquare(Emitter *e, int outputs, Line line, int results,
                            MlirValue square[MaxPoints][MaxPoints]) {
  for (int half = 0, rows = outputs + 2; half < 2; half++, rows = results) {
    MlirValue lines[MaxPoints][MaxPoints] = {0};
    for (int i = 0; i < rows; i++)
      line(e, outputs, square[i], lines[i]);
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < results; j++)
        square[j][i] = lines[i][j];
  }
}

void transformInputs(Emitter *e, int outputs, MlirValue square[MaxPoints][MaxPoints]) {
  transformSquare(e, outputs, inputLine, outputs + 2, square);
}

void transformOutputs(Emitter *e, int outputs, MlirValue square[MaxPoints][MaxPoints]) {
  transformSquare(e, outputs, outputLine, outputs, square);
  Points kind = pointsFor(outputs, square[0][0]);
  if (!kind.integers)
    return;
  // The odd part of the gain is 1 or 9. Modulo 2^32, a ninth is this.
  int64_t inverse = outputs == 2 ? 1 : 0x38E38E39;
  for (int i = 0; i < outputs * outputs; i++) {
    MlirValue *sum = &square[i / outputs][i % outputs];
    *sum =
        withInteger(e, "arith.shrsi", withInteger(e, "arith.muli", *sum, inverse), gainBits(kind));
  }
}

static MlirValue oneOfThree(Emitter *e, Index which, double first, double second, double third) {
  MlirValue number = indexValue(e, which);
  MlirValue isSecond = compareInts(e, IntEqual, number, indexValue(e, fixed(1)));
  MlirValue isFirst = compareInts(e, IntEqual, number, indexValue(e, fixed(0)));
  MlirValue values[3];
  for (int i = 0; i < 3; i++)
    values[i] = splat(e, ElementF32, 1, (double[]){first, second, third}[i]);
  return choose(e, isFirst, values[0], choose(e, isSecond, values[1], values[2]));
}

// Zero gives the first tap, infinity the last, and the odd part of the first pair the middle one.
Recovery recoverTap(Emitter *e, int outputs, Index tap) {
  Points kind = {outputs, false};
  double odd = pointScale(kind, 1) / (2 * finitePoint(kind, 1));
  Recovery recovery = {
      .points = {plus(e, tap, times(e, quotient(e, tap, 2), outputs - 1)), fixed(2)}};
  recovery.factors[0] = oneOfThree(e, tap, pointScale(kind, 0), odd, 1);
  recovery.factors[1] = oneOfThree(e, tap, 0, -odd, 0);
  return recovery;
}
