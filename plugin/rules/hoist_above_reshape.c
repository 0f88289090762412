// op(tensor.reshape(x), c)  ->  tensor.reshape(op(x, c)), for a clamp, or an add, sub or mul of c
// Only tensor.reshape can give several dynamic sizes, and the other rules do not see through it. c
// varies at most along the last axis, which the reshape keeps. Nothing else uses the reshape.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation op, reshape;
  int input;
  Tensor source, constant; // the second with the source's rank
} Hoist;

static bool matchConstant(const AffineStep *step, Hoist *hoist) {
  const Shape *result = &step->tensor.shape, *source = &hoist->source.shape;
  int64_t count = step->constant.count;
  hoist->constant = step->constant.tensor;
  hoist->constant.shape = *source;
  for (int axis = 0; axis < source->rank; axis++)
    hoist->constant.shape.sizes[axis] = axis == source->rank - 1 ? count : 1;
  const Shape *given = &step->constant.tensor.shape;
  return count == 1 ||
         (given->rank > 0 && result->rank > 0 && source->rank > 0 &&
          given->sizes[given->rank - 1] == count && result->sizes[result->rank - 1] == count &&
          source->sizes[source->rank - 1] == count);
}

static bool match(Matcher *matcher, void *data) {
  Hoist *hoist = data;
  AffineStep step = {0};
  hoist->op = matcher->root;
  if (matcher->kind != OpClamp && (matcher->kind == OpNegate || !affineStepOf(hoist->op, &step)))
    return false;
  hoist->input = step.inputOperand;
  hoist->reshape = opProducer(hoist->op, hoist->input);
  if (!opIs(hoist->reshape, "tensor.reshape") || !inSameBlock(hoist->reshape, hoist->op) ||
      !haveSameType(opResult(hoist->reshape), opResult(hoist->op)) ||
      !tensorOf(opOperand(hoist->reshape, 0), &hoist->source) || hoist->source.shape.rank == 0)
    return false;
  if (!hasOneUse(opResult(hoist->reshape)))
    return refuse(matcher, "the reshape has other users");
  return matcher->kind == OpClamp || matchConstant(&step, hoist) ||
         refuse(matcher, "the constant varies along an axis that the reshape does not keep");
}

static void build(const void *data, Rewriter *rewriter) {
  const Hoist *hoist = data;
  mlirOperationMoveBefore(hoist->reshape, hoist->op);
  insertBefore(rewriter, hoist->reshape);
  MlirValue operands[2];
  int count = dataOperandCount(hoist->op);
  operands[hoist->input] = opOperand(hoist->reshape, 0);
  if (count == 2)
    operands[!hoist->input] = createReshape(rewriter, opOperand(hoist->op, !hoist->input),
                                            typeOfTensor(&hoist->constant));
  MlirValue moved = createCopy(rewriter, hoist->op, typeOfTensor(&hoist->source), operands, count);
  mlirOperationSetOperand(hoist->reshape, 0, moved);
  replaceOp(rewriter, hoist->op, opResult(hoist->reshape));
}

const Rule hoistAboveReshapeRule = {
    .name = "hoist-above-reshape",
    .summary = "an op moved above a reshape to dynamic sizes, towards its anchor",
    .roots = TraitAffine | TraitBound,
    .matchSize = sizeof(Hoist),
    .match = match,
    .build = build,
};
