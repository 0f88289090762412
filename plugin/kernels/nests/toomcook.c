#include "plugin/kernels/nests/toomcook.h"

// base + factor * x
static MlirValue addScaled(Emitter *e, MlirValue base, double factor, MlirValue x) {
  if (factor == 1 || factor == -1)
    return (factor > 0 ? add : subtract)(e, base, x);
  return multiplyAdd(e, x, splatLike(e, x, factor), base);
}

// Applies the product of (x^2 - p^2) over all pairs but one to d[0], d[2], ...
static MlirValue evenProduct(Emitter *e, int outputs, int without, const MlirValue *d) {
  double a = pairPoint(outputs, without == 0), b = pairPoint(outputs, 1);
  int factors = (outputs / 2) - (without >= 0);
  if (factors < 2)
    return factors ? addScaled(e, d[2], -a * a, d[0]) : d[0];
  return addScaled(e, addScaled(e, d[4], -((a * a) + (b * b)), d[2]), a * a * b * b, d[0]);
}

static void inputLine(Emitter *e, int outputs, const MlirValue *d, MlirValue *points) {
  points[0] = evenProduct(e, outputs, -1, d);
  for (int pair = 0; pair < outputs / 2; pair++) {
    MlirValue even = evenProduct(e, outputs, pair, d + 2),
              odd = evenProduct(e, outputs, pair, d + 1);
    points[1 + (2 * pair)] = addScaled(e, even, pairPoint(outputs, pair), odd);
    points[2 + (2 * pair)] = addScaled(e, even, -pairPoint(outputs, pair), odd);
  }
  points[outputs + 1] = evenProduct(e, outputs, -1, d + 1);
}

// `y` starts as nulls.
static void outputLine(Emitter *e, int outputs, const MlirValue *points, MlirValue *y) {
  y[0] = points[0];
  y[outputs == 2 ? 1 : 3] = points[outputs + 1];
  for (int pair = 0; pair < outputs / 2; pair++) {
    MlirValue positive = points[1 + (2 * pair)], negative = points[2 + (2 * pair)];
    MlirValue parts[] = {add(e, positive, negative), subtract(e, positive, negative)};
    double power = 1;
    for (int i = 0; i < outputs; i++) {
      y[i] = mlirValueIsNull(y[i]) ? multiply(e, parts[i % 2], splatLike(e, positive, power))
                                   : addScaled(e, y[i], power, parts[i % 2]);
      power *= pairPoint(outputs, pair);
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
  double odd = pointScale(outputs, 1) / (2 * finitePoint(outputs, 1));
  Recovery recovery = {
      .points = {plus(e, tap, times(e, quotient(e, tap, 2), outputs - 1)), fixed(2)}};
  recovery.factors[0] = oneOfThree(e, tap, pointScale(outputs, 0), odd, 1);
  recovery.factors[1] = oneOfThree(e, tap, 0, -odd, 0);
  return recovery;
}
