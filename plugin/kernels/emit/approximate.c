// The coefficients are minimax fits for relative error, lowest power first.
#include "plugin/kernels/emit/approximate.h"

#include <math.h>

static MlirValue polynomial(Emitter *e, MlirValue x, const double *coefficients, int count) {
  MlirValue sum = splatLike(e, x, coefficients[count - 1]);
  for (int i = count - 2; i >= 0; i--)
    sum = multiplyAdd(e, sum, x, splatLike(e, x, coefficients[i]));
  return sum;
}

// exp(x) = fraction * 2^exponent, with the fraction between 0.7 and 1.42.
static MlirValue expFraction(Emitter *e, MlirValue x, MlirValue *exponent) {
  static const double series[] = {1, 1, 0.499992307, 0.166671151, 0.0418902739, 0.00831250805};
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  MlirValue rounder = splatLike(e, x, 0x1.8p23);
  MlirValue biased = multiplyAdd(e, x, splatLike(e, x, 1.4426950408889634), rounder);
  MlirValue n = subtract(e, biased, rounder);
  *exponent = withInteger(e, "arith.subi", reinterpret(e, biased, ElementI32), 0x4B400000);
  // ln 2 in two parts, the first short enough for an exact product.
  MlirValue rest = multiplyAdd(e, n, splatLike(e, x, -0x1.62e4p-1), x);
  rest = multiplyAdd(e, n, splatLike(e, x, -1.4286068203094173e-6), rest);
  return polynomial(e, rest, series, COUNT_OF(series));
}

// The exponent is between -126 and 128, which gives infinity.
static MlirValue powerOfTwo(Emitter *e, MlirValue exponent) {
  MlirValue biased = withInteger(e, "arith.addi", exponent, 127);
  return reinterpret(e, withInteger(e, "arith.shli", biased, 23), ElementF32);
}

// Scaling in two steps reaches the subnormals and overflows at the right place.
MlirValue emitExp(Emitter *e, MlirValue x) {
  if (e->settings->strict)
    return unary(e, "math.exp", x);
  MlirValue exponent;
  MlirValue fraction = expFraction(e, clampTo(e, x, -105, 89, false), &exponent);
  MlirValue half = withInteger(e, "arith.shrsi", exponent, 1);
  MlirValue scaled = multiply(e, fraction, powerOfTwo(e, half));
  return multiply(e, scaled, powerOfTwo(e, subtract(e, exponent, half)));
}

// From -88 the exponent is -127, whose power has the bits of zero.
MlirValue emitWeight(Emitter *e, MlirValue x) {
  MlirValue exponent;
  MlirValue fraction = expFraction(e, clampTo(e, x, -88, INFINITY, false), &exponent);
  return multiply(e, fraction, powerOfTwo(e, exponent));
}

MlirValue emitSigmoid(Emitter *e, MlirValue x) {
  MlirValue one = splatLike(e, x, 1), negated = unary(e, "arith.negf", x), exponent;
  if (e->settings->strict)
    return binary(e, "arith.divf", one, add(e, emitExp(e, negated), one));
  MlirValue fraction = expFraction(e, clampTo(e, negated, -80, 89, false), &exponent);
  return binary(e, "arith.divf", one, multiplyAdd(e, fraction, powerOfTwo(e, exponent), one));
}

// x * P(x^2) / Q(x^2), for an odd function that rounds to one from `limit` on.
static MlirValue saturating(Emitter *e, MlirValue x, double limit, const double *p, const double *q,
                            int count) {
  MlirValue square = multiply(e, x, x);
  MlirValue numerator = multiply(e, x, polynomial(e, square, p, count));
  MlirValue ratio = binary(e, "arith.divf", numerator, polynomial(e, square, q, count));
  MlirValue beyond = compareReals(e, RealGreater, square, splatLike(e, x, limit * limit));
  return clampTo(e, choose(e, beyond, x, ratio), -1, 1, false);
}

MlirValue emitTanh(Emitter *e, MlirValue x) {
  static const double p[] = {1, 0.133810265, 0.00349558914, 2.06090981e-05, 1.33546814e-08};
  static const double q[] = {1, 0.467143421, 0.0258769861, 0.000328563644, 7.7765669e-07};
  return e->settings->strict ? unary(e, "math.tanh", x) : saturating(e, x, 9, p, q, COUNT_OF(p));
}

MlirValue emitErf(Emitter *e, MlirValue x) {
  static const double p[] = {1.12837915,   0.189667608,    0.0526681889,
                             0.0037383804, 0.000285063095, 2.06646887e-06};
  static const double q[] = {
      1, 0.501421322, 0.113819284, 0.0149143456, 0.00115738473, 3.82700222e-05};
  return e->settings->strict ? unary(e, "math.erf", x) : saturating(e, x, 3.9, p, q, COUNT_OF(p));
}
