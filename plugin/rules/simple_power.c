// pow(x, 2)  ->  x * x        pow(x, -1)  ->  reciprocal(x)        pow(x, -0.5)  ->  rsqrt(x)
// The exponent does not broadcast x. The last differs at -infinity.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation pow;
  OpKind kind;
} Power;

static bool match(Matcher *matcher, void *data) {
  Power *power = data;
  MlirOperation op = power->pow = matcher->root;
  double exponent = 0;
  Tensor base, constant;
  if (matcher->kind != OpPow || !uniformValueOf(opOperand(op, 1), &exponent) ||
      (exponent != 2 && exponent != -1 && exponent != -0.5) || !tensorOf(opOperand(op, 0), &base) ||
      !isFloat(base.element) || !tensorOf(opOperand(op, 1), &constant))
    return false;
  if (!broadcastKeeps(&base.shape, &constant.shape, NoAxis))
    return refuse(matcher, "the exponent may also broadcast the base");
  power->kind = exponent == -1 ? OpReciprocal : OpRsqrt;
  if (exponent == 2)
    power->kind = OpMul;
  needFpMode(matcher, base.element, power->kind == OpRsqrt ? FpFinite : FpRelaxed);
  return true;
}

static void build(const void *data, Rewriter *rewriter) {
  const Power *power = data;
  MlirValue base = opOperand(power->pow, 0);
  MlirType type = opResultType(power->pow);
  replaceOp(rewriter, power->pow,
            power->kind == OpMul ? createMul(rewriter, base, base, type)
                                 : createOp(rewriter, power->kind, type, &base, 1, NULL, 0));
}

const Rule simplePowerRule = {
    .name = "simple-power",
    .summary = "a cheaper op computes this power",
    .roots = TraitElementwise,
    .matchSize = sizeof(Power),
    .match = match,
    .build = build,
};
