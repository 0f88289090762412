#include "plugin/kernels/emit/elementwise.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/approximate.h"
#include "plugin/kernels/emit/halves.h"
#include "plugin/kernels/emit/rescale.h"
#include <math.h>

static MlirValue emitMul(Emitter *e, const Operation *op, const MlirValue *x) {
  Element result = op->result;
  if (isFloat(result))
    return multiply(e, x[0], x[1]);
  int64_t shift = op->shift;
  Element wide = shift > 0 ? ElementI64 : result;
  MlirValue left = resizeInteger(e, x[0], wide);
  MlirValue product = multiply(e, left, resizeInteger(e, x[1], wide));
  if (shift <= 0)
    return product;
  product = withInteger(e, "arith.addi", product, INT64_C(1) << ((shift - 1) & 63));
  return resizeInteger(e, withInteger(e, "arith.shrsi", product, shift), result);
}

static MlirValue emitExtremum(Emitter *e, const Operation *op, const MlirValue *x) {
  return extremum(e, op->kind == OpMaximum, op->ignoreNan, x[0], x[1]);
}

static MlirValue emitClamp(Emitter *e, const Operation *op, const MlirValue *x) {
  return clampTo(e, x[0], op->clamp.min, op->clamp.max, op->clamp.ignoreNan);
}

static MlirValue emitAbs(Emitter *e, MlirValue x) {
  return unary(e, isFloat(elementIn(x)) ? "math.absf" : "math.absi", x);
}

static MlirValue emitNegate(Emitter *e, const Operation *op, const MlirValue *x) {
  Element element = op->result;
  if (isFloat(element))
    return unary(e, "arith.negf", x[0]);
  MlirValue wide = resizeInteger(e, x[0], element == ElementI32 ? ElementI64 : ElementI32);
  MlirValue offset = splatLike(e, wide, op->zeros);
  return saturate(e, subtract(e, offset, wide), element, false);
}

static MlirValue emitReciprocal(Emitter *e, MlirValue x) {
  return binary(e, "arith.divf", splatLike(e, x, 1), x);
}

static MlirValue emitRsqrt(Emitter *e, MlirValue x) {
  return emitReciprocal(e, unary(e, "math.sqrt", x));
}

static MlirValue emitNot(Emitter *e, MlirValue x) { return withInteger(e, "arith.xori", x, -1); }

// A lane that is left out has a divisor of zero.
static MlirValue emitIntdiv(Emitter *e, MlirValue x, MlirValue y) {
  MlirValue isZero = compareInts(e, IntEqual, y, splatLike(e, y, 0));
  return binary(e, "arith.divsi", x, choose(e, isZero, splatLike(e, y, 1), y));
}

static MlirValue emitBitcast(Emitter *e, const Operation *op, const MlirValue *x) {
  return reinterpret(e, x[0], op->result);
}

// Variances and the tanh form of GELU are spelled with small constant powers.
static MlirValue emitPow(Emitter *e, const Operation *op, const MlirValue *x) {
  double exponent = e->settings->strict ? NAN : op->exponent;
  if (exponent == 0.5) // pow(-infinity, 0.5) is infinity
    return unary(e, "math.sqrt",
                 choose(e, compareReals(e, RealEqual, x[0], splatLike(e, x[0], -INFINITY)),
                        splatLike(e, x[0], INFINITY), x[0]));
  if (exponent != 2 && exponent != 3)
    return binary(e, "math.powf", x[0], x[1]);
  MlirValue square = multiply(e, x[0], x[0]);
  return exponent == 2 ? square : multiply(e, square, x[0]);
}

static MlirValue emitArithmeticShift(Emitter *e, const Operation *op, const MlirValue *x) {
  MlirValue result = binary(e, "arith.shrsi", x[0], x[1]);
  if (!op->round)
    return result;
  MlirValue lastLost = binary(e, "arith.shrsi", x[0], withInteger(e, "arith.subi", x[1], 1));
  MlirValue rounded = add(e, result, withInteger(e, "arith.andi", lastLost, 1));
  return choose(e, compareInts(e, IntGreater, x[1], splatLike(e, x[1], 0)), rounded, result);
}

static MlirValue emitCompare(Emitter *e, const Operation *op, const MlirValue *x) {
  bool real = isFloat(elementIn(x[0]));
  if (op->kind == OpEqual)
    return real ? compareReals(e, RealEqual, x[0], x[1]) : compareInts(e, IntEqual, x[0], x[1]);
  if (op->kind == OpGreater)
    return real ? compareReals(e, RealGreater, x[0], x[1]) : compareInts(e, IntGreater, x[0], x[1]);
  return real ? compareReals(e, RealAtLeast, x[0], x[1]) : compareInts(e, IntAtLeast, x[0], x[1]);
}

static MlirValue emitSelect(Emitter *e, const Operation *op, const MlirValue *x) {
  (void)op;
  return choose(e, x[0], x[1], x[2]);
}

// The largest i32 is no float, so it is put in after the conversion.
static MlirValue roundToInteger(Emitter *e, MlirValue x, Element to) {
  double limit = ldexp(1, (8 * elementBytes(to)) - 1);
  // The conversion itself truncates.
  bool truncated = opIs(definingOp(x), "math.trunc");
  MlirValue bounded = clampTo(e, truncated ? opOperand(definingOp(x), 0) : x, -limit,
                              to == ElementI32 ? limit - 128 : limit - 1, true);
  MlirValue result = convert(e, "arith.fptosi",
                             truncated ? bounded : unary(e, "math.roundeven", bounded), ElementI32);
  if (to != ElementI32)
    return resizeInteger(e, result, to);
  MlirValue over = compareReals(e, RealAtLeast, x, splatLike(e, x, limit));
  return choose(e, over, splatLike(e, result, limit - 1), result);
}

static MlirValue emitCast(Emitter *e, const Operation *op, const MlirValue *x) {
  Element from = elementIn(x[0]), to = op->result;
  if (isHalf(op->from))
    return widenHalves(e, x[0], op->from);
  if (isHalf(to))
    return roundToHalves(e, x[0], to);
  if (from == to)
    return x[0];
  if (to == ElementBool)
    return isFloat(from) ? compareReals(e, RealUnequal, x[0], splatLike(e, x[0], 0))
                         : compareInts(e, IntUnequal, x[0], splatLike(e, x[0], 0));
  if (from == ElementBool)
    return convert(e, isFloat(to) ? "arith.uitofp" : "arith.extui", x[0], to);
  if (isFloat(from))
    return roundToInteger(e, x[0], to);
  return isFloat(to) ? convert(e, "arith.sitofp", x[0], to) : resizeInteger(e, x[0], to);
}

// Has one of its fields.
typedef struct {
  const char *direct;
  MlirValue (*unary)(Emitter *e, MlirValue x);
  MlirValue (*binary)(Emitter *e, MlirValue x, MlirValue y);
  MlirValue (*emit)(Emitter *e, const Operation *op, const MlirValue *x);
} Spelling;

static const Spelling spellings[OpKindCount] = {
#define ELEMENTWISE(kind, operands, domain, reader, spelling) [kind] = {spelling},
#define NEST(...)
#define MOVEMENT(...)
#include "plugin/kernels/ir/ops.def"
};

MlirValue emitElementwise(Emitter *e, const Operation *op, const MlirValue *operands) {
  const Spelling *spelling = &spellings[op->kind];
  if (spelling->direct)
    return emit(e, spelling->direct, mlirValueGetType(operands[0]), operands, op->arity);
  if (spelling->unary)
    return spelling->unary(e, operands[0]);
  return spelling->binary ? spelling->binary(e, operands[0], operands[1])
                          : spelling->emit(e, op, operands);
}
