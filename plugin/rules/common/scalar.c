#include "plugin/rules/common/scalar.h"

#include <math.h>

static double extremeReal(bool maximum, double a, double b, bool ignoreNan) {
  if (isnan(a) || isnan(b))
    return ignoreNan ? fmax(a, b) : NAN;
  return (a >= b) == maximum ? a : b;
}

static bool evaluateUnaryReal(OpKind kind, double a, double *result) {
  static double (*const functions[])(double) = {[OpAbs] = fabs,
                                                [OpCeil] = ceil,
                                                [OpCos] = cos,
                                                [OpErf] = erf,
                                                [OpExp] = exp,
                                                [OpFloor] = floor,
                                                [OpLog] = log,
                                                [OpSin] = sin,
                                                [OpTanh] = tanh,
                                                [OpLog1p] = log1p,
                                                [OpRoundEven] = nearbyint,
                                                [OpSqrt] = sqrt,
                                                [OpTrunc] = trunc};
  if (kind > OpTanh || !functions[kind])
    return false;
  *result = functions[kind](a);
  return true;
}

bool evaluateReal(OpKind kind, double a, double b, bool ignoreNan, double *result) {
  switch (kind) {
  case OpAdd:
  case OpReduceSum:
    *result = a + b;
    return true;
  case OpSub:
    *result = a - b;
    return true;
  case OpMul:
  case OpReduceProduct:
    *result = a * b;
    return true;
  case OpDivf:
    *result = a / b;
    return true;
  case OpPow:
    *result = pow(a, b);
    return true;
  case OpMaximum:
  case OpReduceMax:
    *result = extremeReal(true, a, b, ignoreNan);
    return true;
  case OpMinimum:
  case OpReduceMin:
    *result = extremeReal(false, a, b, ignoreNan);
    return true;
  case OpEqual:
    *result = a == b;
    return true;
  case OpGreater:
    *result = a > b;
    return true;
  case OpGreaterEqual:
    *result = a >= b;
    return true;
  case OpNegate:
    *result = -a;
    return true;
  case OpReciprocal:
    *result = 1 / a;
    return true;
  case OpRsqrt:
    *result = 1 / sqrt(a);
    return true;
  case OpSigmoid:
    *result = 1 / (1 + exp(-a));
    return true;
  default:
    return evaluateUnaryReal(kind, a, result);
  }
}

bool isApproximated(OpKind kind) {
  return kind == OpCos || kind == OpErf || kind == OpExp || kind == OpLog || kind == OpPow ||
         kind == OpRsqrt || kind == OpSigmoid || kind == OpSin || kind == OpTanh ||
         kind == OpLog1p || kind == OpReduceSum || kind == OpReduceProduct;
}

static bool fitsBits(int64_t value, int bits) {
  return bits == 64 || (value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1));
}

// Without a shift the product wraps, which the caller's store does.
static bool multiplyIntegers(int64_t a, int64_t b, int bits, int shift, int64_t *result) {
  bool overflowed = __builtin_mul_overflow(a, b, result);
  if (shift == 0)
    return true;
  if (overflowed || shift < 0 || shift > 62 || bits != 32)
    return false;
  *result = (*result + (INT64_C(1) << (shift - 1))) >> shift;
  return fitsBits(*result, bits);
}

static bool shiftInteger(OpKind kind, int64_t a, int64_t b, int bits, bool round, int64_t *result) {
  if (b < 0 || b >= bits)
    return false;
  if (kind == OpArithmeticRightShift)
    *result = (a >> b) + (round && b > 0 && ((a >> (b - 1)) & 1));
  else if (kind == OpLogicalLeftShift)
    *result = (int64_t)((uint64_t)a << b);
  else
    *result = (int64_t)(((uint64_t)a & (UINT64_MAX >> (64 - bits))) >> b);
  return true;
}

bool evaluateInteger(OpKind kind, int64_t a, int64_t b, int bits, int parameter, int64_t *result) {
  switch (kind) {
  case OpAdd:
  case OpReduceSum:
    return !__builtin_add_overflow(a, b, result) && fitsBits(*result, bits);
  case OpSub:
    return !__builtin_sub_overflow(a, b, result) && fitsBits(*result, bits);
  case OpMul:
    return multiplyIntegers(a, b, bits, parameter, result);
  case OpReduceProduct:
    return !__builtin_mul_overflow(a, b, result) && fitsBits(*result, bits);
  case OpIntdiv:
    if (b == 0 || (a == INT64_MIN && b == -1))
      return false;
    *result = a / b;
    return fitsBits(*result, bits);
  case OpAbs:
    *result = a;
    return a >= 0 || (!__builtin_sub_overflow(0, a, result) && fitsBits(*result, bits));
  case OpArithmeticRightShift:
  case OpLogicalLeftShift:
  case OpLogicalRightShift:
    return shiftInteger(kind, a, b, bits, parameter, result);
  case OpClz:
    *result = a == 0 ? bits : __builtin_clzll((uint64_t)a << (64 - bits));
    return true;
  case OpBitwiseAnd:
  case OpLogicalAnd:
  case OpReduceAll:
    *result = a & b;
    return true;
  case OpBitwiseOr:
  case OpLogicalOr:
  case OpReduceAny:
    *result = a | b;
    return true;
  case OpBitwiseXor:
  case OpLogicalXor:
    *result = a ^ b;
    return true;
  case OpBitwiseNot:
    *result = ~a;
    return true;
  case OpLogicalNot:
    *result = !a;
    return true;
  case OpMaximum:
  case OpReduceMax:
    *result = a > b ? a : b;
    return true;
  case OpMinimum:
  case OpReduceMin:
    *result = a < b ? a : b;
    return true;
  case OpEqual:
    *result = a == b;
    return true;
  case OpGreater:
    *result = a > b;
    return true;
  case OpGreaterEqual:
    *result = a >= b;
    return true;
  default:
    return false;
  }
}

bool applyScale(int64_t value, int64_t multiplier, int64_t shift, bool scale32, bool doubleRound,
                int64_t *result) {
  if (multiplier < 0 || shift < 2 || shift > 62 || !fitsBits(value, 32) ||
      (scale32 && !fitsBits(value, (int)shift)))
    return false;
  int64_t round = INT64_C(1) << (shift - 1);
  if (scale32 && doubleRound && shift > 31)
    round += value >= 0 ? 1 << 30 : -(1 << 30);
  *result = (value * multiplier + round) >> shift;
  return fitsBits(*result, 32);
}
