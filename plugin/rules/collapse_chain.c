// ((x + a) * b - c) * d ...  ->  x * s + o
// The constants may broadcast in any way that keeps x's shape. Fewer ops must be left, s and o must
// stay in range, and together they may not outgrow max-constant-growth.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

#include "plugin/rules/common/growth.h"
#include <math.h>

typedef struct {
  LIST_OF(AffineStep) steps;
  Elements scale, offset;
  bool scales, offsets, negates;
} Chain;

static void gatherSteps(Matcher *matcher, Chain *chain) {
  AffineStep step;
  MlirOperation op = matcher->root;
  while (
      chain->steps.count < MaxChainLength && affineStepOf(op, &step) &&
      broadcastKeeps(&step.tensor.shape, &step.constant.tensor.shape, NoAxis) &&
      (chain->steps.count == 0 ||
       mlirValueEqual(stepInput(&step), opResult(chain->steps.items[chain->steps.count - 1].op)))) {
    LIST_PUSH(matcher->scratch, chain->steps, step);
    op = onlyUser(opResult(op));
  }
}

// The smallest tensor that holds s, or o: the steps that it depends on, broadcast together.
static Tensor tensorOfPart(const Chain *chain, bool offset) {
  Tensor tensor = chain->steps.items[0].tensor;
  for (int axis = 0; axis < tensor.shape.rank; axis++)
    tensor.shape.sizes[axis] = 1;
  bool added = false;
  for (int i = 0; i < chain->steps.count; i++) {
    const AffineStep *step = &chain->steps.items[i];
    added |= step->kind != StepMultiply;
    if ((offset ? !added : step->kind != StepMultiply) || constantIsUniform(&step->constant))
      continue;
    for (int axis = 0; axis < tensor.shape.rank; axis++)
      if (step->constant.tensor.shape.sizes[axis] != 1)
        tensor.shape.sizes[axis] = step->constant.tensor.shape.sizes[axis];
  }
  return tensor;
}

static bool evaluatePart(Matcher *matcher, const Chain *chain, bool offset, const Elements *part) {
  Affine *whole = ARENA_NEW(matcher->scratch, Affine, part->count);
  for (int64_t j = 0; j < part->count; j++)
    whole[j].scale = 1;
  for (int i = 0; i < chain->steps.count; i++) {
    const AffineStep *step = &chain->steps.items[i];
    Strides strides = denseStrides(&step->constant.tensor.shape);
    for (int64_t j = 0; j < part->count; j++)
      whole[j] =
          composeAffine(whole[j], stepAt(step, stridedIndex(&strides, &part->tensor.shape, j)));
  }
  Element element = part->tensor.element;
  for (int64_t j = 0; j < part->count; j++) {
    double value = offset ? whole[j].offset : whole[j].scale;
    if (!fitsElement(element, value))
      return refuse(matcher, "the combined constant would overflow");
    if (!offset && value != 0 && fabs(value) < smallestNormal(element))
      return refuse(matcher, "the combined scale would underflow");
    elementsSetReal(part, j, value);
  }
  return true;
}

static bool holdsOnly(const Elements *elements, double value) {
  Constant constant = elementsAsConstant(elements);
  for (int64_t i = 0; i < elements->count; i++)
    if (constantReal(&constant, i) != value)
      return false;
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Chain *chain = data;
  gatherSteps(matcher, chain);
  const AffineStep *steps = chain->steps.items;
  if (chain->steps.count < 2 || (chain->steps.count == 2 && (steps[0].kind == StepMultiply) !=
                                                                (steps[1].kind == StepMultiply)))
    return false;
  Tensor scale = tensorOfPart(chain, false), offset = tensorOfPart(chain, true);
  double elements = (double)elementCount(&scale.shape) + (double)elementCount(&offset.shape);
  Replaced replaced = {0};
  for (int i = 0; i < chain->steps.count; i++)
    if (opKind(steps[i].op) != OpNegate)
      addReplaced(&replaced, opOperand(steps[i].op, !steps[i].inputOperand));
  if (elementCount(&scale.shape) < 0 || elementCount(&offset.shape) < 0 ||
      !growthAllowed(matcher, &replaced, elements * elementBytes(scale.element)))
    return refuse(matcher, "the combined constants would exceed max-constant-growth");
  chain->scale = elementsCreate(matcher->scratch, &scale, false);
  chain->offset = elementsCreate(matcher->scratch, &offset, false);
  if (!evaluatePart(matcher, chain, false, &chain->scale) ||
      !evaluatePart(matcher, chain, true, &chain->offset))
    return false;
  chain->offsets = !holdsOnly(&chain->offset, 0);
  chain->negates = chain->offsets && holdsOnly(&chain->scale, -1);
  chain->scales = !chain->negates && !holdsOnly(&chain->scale, 1);
  needFpMode(matcher, scale.element, FpRelaxed);
  return chain->scales + chain->offsets < chain->steps.count;
}

static void build(const void *data, Rewriter *rewriter) {
  const Chain *chain = data;
  MlirValue value = stepInput(&chain->steps.items[0]);
  MlirType type = mlirValueGetType(value);
  if (chain->scales)
    value = createMul(rewriter, value, createConstant(rewriter, &chain->scale), type);
  if (chain->offsets) {
    MlirValue operands[] = {value, value};
    operands[!chain->negates] = createConstant(rewriter, &chain->offset);
    value = createOp(rewriter, chain->negates ? OpSub : OpAdd, type, operands, 2, NULL, 0);
  }
  replaceOp(rewriter, chain->steps.items[chain->steps.count - 1].op, value);
}

const Rule collapseChainRule = {
    .name = "collapse-chain",
    .summary = "a chain of constant arithmetic became at most one mul and one add",
    .roots = TraitAffine,
    .matchSize = sizeof(Chain),
    .match = match,
    .build = build,
};
