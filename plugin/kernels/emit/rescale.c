#include "plugin/kernels/emit/rescale.h"

#include <math.h>

enum { Multiplier = 1, Shift, InputZero, OutputZero };

typedef struct {
  double low, high;
} Bounds;

static Bounds boundsOf(const Node *constant) {
  Bounds bounds = {INFINITY, -INFINITY};
  for (int64_t i = 0; i < sizeOf(constant); i++) {
    double value = constantAt(&constant->view, i);
    bounds = (Bounds){fmin(bounds.low, value), fmax(bounds.high, value)};
  }
  return bounds;
}

static bool isNumber(Element element) { return element != ElementBool && !isFloat(element); }

// Other multipliers and shifts have no defined result, so stock lowering keeps deciding it.
bool takesRescale(const Node *node) {
  if (!hasConstant(node, Multiplier) || !hasConstant(node, Shift) ||
      !isNumber(node->inputs[0]->tensor.element) || !isNumber(node->tensor.element) ||
      opEnumIs(node->op, "rounding_mode", "INEXACT_ROUND"))
    return false;
  if ((opFlag(node->op, "input_unsigned") && node->inputs[0]->tensor.element == ElementI32) ||
      (opFlag(node->op, "output_unsigned") && node->tensor.element == ElementI32))
    return false;
  Bounds shift = boundsOf(node->inputs[Shift]);
  return boundsOf(node->inputs[Multiplier]).low >= 0 && shift.low >= 2 && shift.high <= 62;
}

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

static MlirValue scale(Emitter *e, const Node *node, MlirValue value, const MlirValue *operands) {
  MlirValue multiplier = resizeInteger(e, operands[Multiplier], ElementI32);
  MlirValue shift = resizeInteger(e, operands[Shift], ElementI32);
  bool doubleRound = opEnumIs(node->op, "rounding_mode", "DOUBLE_ROUND");
  Bounds shifts = boundsOf(node->inputs[Shift]), multipliers = boundsOf(node->inputs[Multiplier]);
  if (shifts.low > 31)
    return applyLongShift(e, value, multiplier, shift, doubleRound);
  if (shifts.high == 31 && shifts.low == 31)
    return highProduct(e, value, multiplier, INT64_C(1) << 30);
  double factor = ldexp(multipliers.low, -(int)shifts.low);
  if (multipliers.low == multipliers.high && shifts.low == shifts.high && factor == floor(factor))
    return multiply(e, value, splatLike(e, value, factor));
  return scaleVector(e, value, multiplier, shift, doubleRound && shifts.high > 31);
}

static int64_t zeroPoint(const Node *node, int input, bool isUnsigned) {
  int64_t value = (int64_t)scalarInput(node, input);
  int bits = 8 * elementBytes(node->inputs[input]->tensor.element);
  return isUnsigned && value < 0 ? value + (INT64_C(1) << bits) : value;
}

MlirValue emitRescale(Emitter *e, const Node *node, const MlirValue *operands) {
  bool unsignedIn = opFlag(node->op, "input_unsigned");
  bool unsignedOut = opFlag(node->op, "output_unsigned");
  MlirValue value = unsignedIn ? convert(e, "arith.extui", operands[0], ElementI32)
                               : resizeInteger(e, operands[0], ElementI32);
  value = withInteger(e, "arith.subi", value, zeroPoint(node, InputZero, unsignedIn));
  value = scale(e, node, value, operands);
  value = withInteger(e, "arith.addi", value, zeroPoint(node, OutputZero, unsignedOut));
  return saturate(e, value, node->tensor.element, unsignedOut);
}
