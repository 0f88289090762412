// divf(x, c)  ->  x * (1 / c), where c is a constant, perhaps tiled
// That is exact if c is a power of two. Otherwise the last bit may change, and 41 / 41 would floor
// to 0. So every use of the quotient must then end in an op that is approximate in any case.
#include "plugin/ir/softmax.h"
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

#include <math.h>

enum { MostVisits = 64 };

typedef struct {
  MlirOperation division;
  MlirValue divisor;
  Elements reciprocal;
} Division;

static bool isApproximate(OpKind kind) {
  return (opKindTraits(kind) & TraitAnchor) || kind == OpErf || kind == OpExp ||
         kind == OpSigmoid || kind == OpTanh;
}

static bool isContinuous(OpKind kind) {
  return (opKindTraits(kind) & (TraitAffine | TraitBound | TraitMovement | TraitPool)) ||
         kind == OpReduceMax || kind == OpReduceMin || kind == OpReduceSum || kind == OpSelect;
}

// As the condition of select(c, x, x) does.
static bool onlyGivesShape(MlirOperation op) {
  MlirOperation user = opKind(op) == OpEqual ? onlyUser(opResult(op)) : (MlirOperation){NULL};
  return opKind(user) == OpSelect &&
         !mlirValueEqual(beforeBroadcast(opResult(user)), opResult(user));
}

static bool endsInApproximations(MlirValue quotient) {
  MlirValue pending[MostVisits] = {quotient};
  for (int next = 0, count = 1; next < count; next++) {
    FOR_EACH_USE(use, pending[next]) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (isApproximate(opKind(user)) || onlyGivesShape(user))
        continue;
      if ((!isContinuous(opKind(user)) && !opIs(user, "tensor.reshape")) || count == MostVisits)
        return false;
      pending[count++] = opResult(user);
    }
  }
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Division *found = data;
  Constant divisor;
  Tensor result;
  if (matcher->kind != OpDivf || !tensorOf(opResult(matcher->root), &result))
    return false;
  found->division = matcher->root;
  MlirValue value = beforeBroadcast(opOperand(matcher->root, 1));
  if (opKind(definingOp(value)) == OpTile)
    value = opOperand(definingOp(value), 0);
  if (!constantOf(value, &divisor) || !broadcastKeeps(&result.shape, &divisor.tensor.shape, NoAxis))
    return false;
  for (int axis = 0; divisor.splat && axis < divisor.tensor.shape.rank; axis++)
    divisor.tensor.shape.sizes[axis] = 1;
  found->divisor = value;
  found->reciprocal = elementsCreate(matcher->scratch, &divisor.tensor, divisor.splat);
  bool exact = true;
  for (int64_t i = 0; i < found->reciprocal.count; i++) {
    int exponent = 0;
    double inverse = 1 / constantReal(&divisor, i);
    if (!(fabs(inverse) >= smallestNormal(result.element)) || !fitsElement(result.element, inverse))
      return refuse(matcher, "a reciprocal would leave the range of its type");
    exact &= fabs(frexp(inverse, &exponent)) == 0.5;
    elementsSetReal(&found->reciprocal, i, inverse);
  }
  if (exact)
    return true;
  needFpMode(matcher, result.element, FpRelaxed);
  return endsInApproximations(opResult(matcher->root)) ||
         refuse(matcher, "a change in the quotient's last bit could show");
}

static void build(const void *data, Rewriter *rewriter) {
  const Division *found = data;
  MlirValue factor = createVariant(rewriter, found->divisor, &found->reciprocal);
  replaceOp(
      rewriter, found->division,
      createMul(rewriter, opOperand(found->division, 0), factor, opResultType(found->division)));
}

const Rule divideByConstantRule = {
    .name = "divide-by-constant",
    .summary = "a division became a multiplication",
    .roots = TraitNoBroadcast,
    .matchSize = sizeof(Division),
    .match = match,
    .build = build,
};
