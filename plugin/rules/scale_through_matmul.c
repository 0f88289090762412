// matmul(a, b) * c  ->  matmul(a * c, b), for a scalar c, as in attention
// Neither operand is constant, but one comes from an anchor that only it uses, perhaps through a
// bias, so that linear-after can absorb the scale there. f16 lacks the range for this.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

#include <math.h>

typedef struct {
  AffineStep step;
  MlirOperation matmul;
  int operand;
} Hoist;

static bool comesFromAnchor(MlirValue value) {
  Path path = pathTo(value);
  AffineStep bias;
  if (!path.shared && affineStepOf(path.producer, &bias))
    path = pathTo(stepInput(&bias));
  Anchor anchor;
  return !path.shared && anchorOf(path.producer, &anchor) && anchor.hasWeights &&
         !hasFusedActivation(anchor.op);
}

static bool match(Matcher *matcher, void *data) {
  Hoist *hoist = data;
  AffineStep *step = &hoist->step;
  if (!affineStepOf(matcher->root, step) || step->kind != StepMultiply ||
      !isFloat(step->tensor.element))
    return false;
  Path path = pathTo(stepInput(step));
  hoist->matmul = path.producer;
  if (opKind(hoist->matmul) != OpMatmul || isAnchor(hoist->matmul) ||
      hasFusedActivation(hoist->matmul) || path.shared || !constantIsUniform(&step->constant) ||
      !broadcastKeeps(&step->tensor.shape, &step->constant.tensor.shape, NoAxis))
    return false;
  double magnitude = fabs(stepAt(step, 0).scale);
  if (step->tensor.element == ElementF16 || !(magnitude > 0x1p-16 && magnitude < 0x1p16))
    return refuse(matcher, "the scaled operand could leave the range of its type");
  needFpMode(matcher, step->tensor.element, FpRelaxed);
  for (hoist->operand = 0; hoist->operand < 2; hoist->operand++) {
    MlirValue operand = opOperand(hoist->matmul, hoist->operand);
    if (comesFromAnchor(operand) && sketchTensor(operand).element == step->tensor.element)
      return true;
  }
  return refuse(matcher,
                "neither operand of the matmul comes from an anchor that could absorb the scale");
}

static void describe(const void *data, Sketch *sketch) {
  const Hoist *hoist = data;
  sketch->anchor = hoist->matmul;
  sketchChanges(sketch, hoist->matmul);
  sketchRemoves(sketch, hoist->step.op);
}

static void build(const void *data, Rewriter *rewriter) {
  const Hoist *hoist = data;
  MlirValue operand = opOperand(hoist->matmul, hoist->operand);
  Tensor scalar = hoist->step.tensor;
  scalar.shape = (Shape){3, {1, 1, 1}};
  insertBefore(rewriter, hoist->matmul);
  MlirValue scale = createSplat(rewriter, &scalar, stepAt(&hoist->step, 0).scale);
  replaceOperand(rewriter, hoist->matmul, hoist->operand,
                 createMul(rewriter, operand, scale, mlirValueGetType(operand)));
  bypassSteps(rewriter, &hoist->step, 1);
}

const Rule scaleThroughMatmulRule = {
    .name = "scale-through-matmul",
    .summary = "a scalar moved before a matmul, towards an anchor that absorbs it",
    .roots = TraitAffine,
    .matchSize = sizeof(Hoist),
    .match = match,
    .describe = describe,
    .build = build,
};
