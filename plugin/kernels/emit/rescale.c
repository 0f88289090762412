#include "plugin/kernels/emit/rescale.h"

#include <math.h>

enum { Multiplier = 1, Shift };

MlirValue saturate(Emitter *e, MlirValue value, Element to, bool isUnsigned) {
  double range = ldexp(1, 8 * elementBytes(to)), low = isUnsigned ? 0 : -range / 2;
  return resizeInteger(e, clampTo(e, value, low, low + range - 1, false), to);
}

MlirValue scaleVector(Emitter *e, MlirValue value, MlirValue multiplier, MlirValue shift,
                      bool doubleRound) {
  value = resizeInteger(e, value, ElementI64);
  shift = resizeInteger(e, shift, ElementI64);
  MlirValue one = splatLike(e, value, 1), zero = splatLike(e, value, 0);
  MlirValue round = binary(e, "arith.shli", one, subtract(e, shift, one));
  if (doubleRound) {
    MlirValue late = compareInts(e, IntGreater, shift, splatLike(e, shift, 31));
    MlirValue nudge = choose(e, late, splatLike(e, value, 0x1p30), zero);
    MlirValue up = add(e, round, nudge), down = subtract(e, round, nudge);
    round = choose(e, compareInts(e, IntLess, value, zero), down, up);
  }
  MlirValue product = multiply(e, value, resizeInteger(e, multiplier, ElementI64));
  return resizeInteger(e, binary(e, "arith.shrsi", add(e, product, round), shift), ElementI32);
}

// The even or the odd lanes, widened where they lie. x86 multiplies just so.
static MlirValue widenInPlace(Emitter *e, MlirValue vector, bool odd) {
  int64_t mask[MaxLanes];
  for (int i = 0; i < lanesOf(vector); i++)
    mask[i] = i | 1;
  MlirValue pairs =
      reinterpret(e, odd ? shuffle(e, vector, vector, mask, lanesOf(vector)) : vector, ElementI64);
  return withInteger(e, "arith.shrsi", withInteger(e, "arith.shli", pairs, 32), 32);
}

// (a * b + round) >> 31, which fits 32 bits because b is not negative.
static MlirValue highProduct(Emitter *e, MlirValue a, MlirValue b, int64_t round) {
  int lanes = lanesOf(a), even = (int)roundUp(lanes, 2);
  a = resizeLanes(e, a, even);
  b = resizeLanes(e, b, even);
  MlirValue halves[2];
  for (int odd = 0; odd < 2; odd++) {
    MlirValue left = widenInPlace(e, a, odd);
    MlirValue sum = withInteger(e, "arith.addi", multiply(e, left, widenInPlace(e, b, odd)), round);
    MlirValue moved = odd ? add(e, sum, sum) : withInteger(e, "arith.shrui", sum, 31);
    halves[odd] = reinterpret(e, moved, ElementI32);
  }
  int64_t mask[MaxLanes];
  for (int i = 0; i < lanes; i++)
    mask[i] = i % 2 ? even + i : i;
  return shuffle(e, halves[0], halves[1], mask, lanes);
}

// For shifts above 31 the rounding can be done in 32 bits, after the low 31 are dropped. The
// second rounding adds 2^30 to the product, or takes it away, which is one less in the high part.
static MlirValue applyLongShift(Emitter *e, MlirValue value, MlirValue multiplier, MlirValue shift,
                                bool doubleRound) {
  MlirValue high = highProduct(e, value, multiplier, doubleRound ? INT64_C(1) << 30 : 0);
  if (doubleRound)
    high = add(e, high, withInteger(e, "arith.shrsi", value, 31));
  high = binary(e, "arith.shrsi", high, withInteger(e, "arith.subi", shift, 32));
  return withInteger(e, "arith.shrsi", withInteger(e, "arith.addi", high, 1), 1);
}

static MlirValue scale(Emitter *e, const Rescaling *r, MlirValue value, const MlirValue *operands) {
  MlirValue multiplier = resizeInteger(e, operands[Multiplier], ElementI32);
  MlirValue shift = resizeInteger(e, operands[Shift], ElementI32);
  bool doubleRound = r->doubleRound;
  Bounds shifts = r->shifts, multipliers = r->multipliers;
  if (shifts.low > 31)
    return applyLongShift(e, value, multiplier, shift, doubleRound);
  if (shifts.high == 31 && shifts.low == 31)
    return highProduct(e, value, multiplier, INT64_C(1) << 30);
  double factor = ldexp(multipliers.low, -(int)shifts.low);
  if (multipliers.low == multipliers.high && shifts.low == shifts.high && factor == floor(factor))
    return multiply(e, value, splatLike(e, value, factor));
  return scaleVector(e, value, multiplier, shift, doubleRound && shifts.high > 31);
}

MlirValue emitRescale(Emitter *e, const Operation *op, const MlirValue *operands) {
  const Rescaling *r = &op->rescaling;
  MlirValue value = r->unsignedInput ? convert(e, "arith.extui", operands[0], ElementI32)
                                     : resizeInteger(e, operands[0], ElementI32);
  value = scale(e, r, withInteger(e, "arith.subi", value, r->inputZero), operands);
  value = withInteger(e, "arith.addi", value, r->outputZero);
  return saturate(e, value, op->result, r->unsignedOutput);
}
