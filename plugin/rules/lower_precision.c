// matmul(x, W)  ->  matmul(bf16 x, bf16 W), summed in f32
// conv(x, W, b)  ->  conv(x, float(bf16 W), b), since a bf16 convolution would round its result
// Both are marked: a back end may round the input to bf16, or keep it as it was. W is constant, so
// norms and residuals stay in f32.
#include "plugin/ir/rounding.h"
#include "plugin/rules/common/weights.h"
#include "plugin/rules/rule.h"

// Rounding the input would cost more than shorter sums gain.
enum { FewestChannels = 8 };

static bool match(Matcher *matcher, void *data) {
  Weights *weights = data;
  if (!weightsOf(matcher->root, weights) || inputRoundingOf(matcher->root) != RoundsNothing ||
      sketchTensor(opOperand(matcher->root, 0)).element != ElementF32)
    return false;
  if (weights->tensor.shape.sizes[weights->depthAxis] < FewestChannels)
    return refuse(matcher, "the channels are too few to gain");
  needFpMode(matcher, ElementF32, FpRelaxed);
  return fitBfloat(matcher, weights);
}

static void describe(const void *data, Sketch *sketch) {
  SketchOp *product = sketchChanges(sketch, ((const Weights *)data)->user);
  product->operands[0].element = product->operands[1].element = ElementBF16;
  sketch->newInputBits = sketch->newWeightBits = 16;
}

static void build(const void *data, Rewriter *rewriter) {
  const Weights *weights = data;
  Elements values = readWeights(rewriter->scratch, weights, 1);
  MlirValue narrow = createBfloats(rewriter, weights, &values);
  bool multiplies = opKind(weights->user) == OpMatmul;
  narrow = multiplies ? narrow : createWidening(rewriter, narrow);
  OpList users = usersOfWeights(rewriter->scratch, weights);
  for (int i = 0; i < users.count; i++) {
    MlirOperation user = users.items[i];
    insertBefore(rewriter, user);
    replaceOperand(rewriter, user, 1, narrow);
    setInputRounding(user, RoundsToBfloat);
    if (!multiplies)
      continue;
    replaceOperand(rewriter, user, 0, createCast(rewriter, opOperand(user, 0), ElementBF16));
    for (int zero = 2; zero < opOperandCount(user); zero++)
      replaceOperand(rewriter, user, zero, createScalar(rewriter, ElementBF16, 0));
  }
}

const Rule lowerPrecisionRule = {
    .name = "lower-precision",
    .summary = "the product takes bf16 factors",
    .roots = TraitAnchor,
    .matchSize = sizeof(Weights),
    .match = match,
    .describe = describe,
    .build = build,
};
