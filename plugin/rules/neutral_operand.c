// x + 0, x - 0, x * 1, x / 1, pow(x, 1), x | 0, x & ~0, x >> 0, select(true, x, y), ...  ->  x
// The other operands do not broadcast x. For an integer mul, one is 1 << shift.
// x * 0  ->  0, for floats only under fp-mode=finite (multiply-by-zero)
#include "plugin/rules/common/affine.h"
#include "plugin/rules/common/forward.h"
#include "plugin/rules/rule.h"

#include <math.h>

// Zeros of both signs count as equal.
static bool holdsOnly(const Constant *constant, double value) {
  for (int64_t i = 0; i < (constant->splat ? 1 : constant->count); i++)
    if (constantReal(constant, i) != value)
      return false;
  return true;
}

// NaN if the op has none on this side.
static double neutralValue(MlirOperation op, OpKind kind, int side, Element element) {
  double shift = 0;
  switch (kind) {
  case OpAdd:
  case OpBitwiseOr:
  case OpBitwiseXor:
  case OpLogicalOr:
  case OpLogicalXor:
    return 0;
  case OpSub:
  case OpArithmeticRightShift:
  case OpLogicalLeftShift:
  case OpLogicalRightShift:
    return side == 1 ? 0 : NAN;
  case OpIntdiv:
  case OpPow:
    return side == 1 ? 1 : NAN;
  case OpLogicalAnd:
    return 1;
  case OpBitwiseAnd:
    return -1;
  case OpMul:
    return isFloat(element) || (uniformValueOf(opOperand(op, 2), &shift) && shift >= 0)
               ? ldexp(1, (int)shift)
               : NAN;
  default:
    return NAN;
  }
}

static bool forwardOperand(Matcher *matcher, Forward *forward, int kept) {
  Tensor tensor, other;
  if (!tensorOf(opOperand(matcher->root, kept), &tensor))
    return false;
  for (int i = 0; i < dataOperandCount(matcher->root); i++)
    if (i != kept && !(tensorOf(opOperand(matcher->root, i), &other) &&
                       broadcastKeeps(&tensor.shape, &other.shape, NoAxis)))
      return refuse(matcher, "the op may also broadcast its operand");
  return forwardTo(matcher, forward, opOperand(matcher->root, kept));
}

static bool match(Matcher *matcher, void *forward) {
  MlirOperation op = matcher->root;
  double condition = 0;
  if (matcher->kind == OpSelect)
    return uniformValueOf(opOperand(op, 0), &condition) &&
           forwardOperand(matcher, forward, condition != 0 ? 1 : 2);
  for (int side = dataOperandCount(op) == 2 ? 1 : -1; side >= 0; side--) {
    Constant constant;
    if (!constantOf(opOperand(op, side), &constant))
      continue;
    Element element = constant.tensor.element;
    double neutral = neutralValue(op, matcher->kind, side, element);
    if (!holdsOnly(&constant, neutral))
      continue;
    // Exact are x + -0 and x - +0.
    bool exactZero = constantIsUniform(&constant) &&
                     !signbit(constantReal(&constant, 0)) == (matcher->kind == OpSub);
    if ((neutral == 0 && !exactZero) || matcher->kind == OpPow)
      needFpMode(matcher, element, FpRelaxed);
    return forwardOperand(matcher, forward, 1 - side);
  }
  return false;
}

const Rule neutralOperandRule = {
    .name = "neutral-operand",
    .summary = "the constant operand changed nothing",
    .roots = TraitElementwise,
    .matchSize = sizeof(Forward),
    .match = match,
    .build = buildForward,
};

typedef struct {
  MlirOperation op;
  Tensor tensor;
} Zero;

static bool matchZero(Matcher *matcher, void *data) {
  Zero *zero = data;
  zero->op = matcher->root;
  for (int side = 0; matcher->kind == OpMul && side < 2; side++) {
    Constant constant;
    if (!constantOf(opOperand(zero->op, side), &constant) || !holdsOnly(&constant, 0))
      continue;
    if (!tensorOf(opResult(zero->op), &zero->tensor) || elementCount(&zero->tensor.shape) <= 0 ||
        zero->tensor.element == ElementOther)
      return refuse(matcher, "the result's type is not one that a constant of zeros can have");
    needFpMode(matcher, zero->tensor.element, FpFinite);
    return true;
  }
  return false;
}

static void buildZero(const void *data, Rewriter *rewriter) {
  const Zero *zero = data;
  replaceOp(rewriter, zero->op, createSplat(rewriter, &zero->tensor, 0));
}

const Rule multiplyByZeroRule = {
    .name = "multiply-by-zero",
    .summary = "the product with zero became a constant",
    .roots = TraitAffine,
    .matchSize = sizeof(Zero),
    .match = matchZero,
    .build = buildZero,
};
