// anchor(x * s + o, W, b)  ->  anchor(x, W * s, b + sum(W * o))
// s and o are floats, constant along every axis but the input channels. All their users are
// anchors, behind transposes, reshapes and slices; a scale also passes through a product with
// another value. An offset needs every output to see every tap: no padding and no transpose_conv2d.
// A matmul has no bias, so there the offset becomes an add after it.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

enum { MaxBranches = 32 };

typedef struct {
  Scalable weights;
  double *offsets; // the new bias, or what to add after a matmul
  int64_t outputs;
} Target;

typedef struct {
  LIST_OF(Target) targets;
  LIST_OF(AffineStep) steps; // from the last backwards
  int axis;                  // at the last step
  ChannelMap map;
  bool scaleOnly; // a product stands before an anchor
} Fold;

// Whether a scale of the operand is the same scale of the result, though an offset is not. The
// product is then formed without the scale, which f16 lacks the range for.
static bool passesScale(MlirOperation op) {
  Tensor result;
  AffineStep step;
  return opKind(op) == OpMul && tensorOf(opResult(op), &result) && result.element != ElementF16 &&
         !affineStepOf(op, &step);
}

// A slice or product keeps an axis if it keeps its size.
static int axisAfter(MlirValue value, MlirOperation user, int axis) {
  if (isLayoutOp(user))
    return axisInResult(user, axis);
  Tensor input, result;
  bool whole = axis != NoAxis && tensorOf(value, &input) && tensorOf(opResult(user), &result) &&
               input.shape.sizes[axis] != DynamicSize &&
               input.shape.sizes[axis] == result.shape.sizes[axis];
  return whole ? axis : NoAxis;
}

static bool contains(const MlirValue *values, int count, MlirValue value) {
  for (int i = 0; i < count; i++)
    if (mlirValueEqual(values[i], value))
      return true;
  return false;
}

static bool addTarget(Matcher *matcher, MlirOpOperand use, int axis, Fold *fold) {
  Target target = {0};
  Anchor *anchor = &target.weights.anchor;
  if (!anchorOf(mlirOpOperandGetOwner(use), anchor) ||
      (int)mlirOpOperandGetOperandNumber(use) != anchor->inputOperand)
    return fold->targets.count > 0 && refuse(matcher, "the result has users that are no anchors");
  if (!weightAxisOfInput(anchor, axis, &target.weights.axis) ||
      (fold->targets.count > 0 &&
       target.weights.axis.count != fold->targets.items[0].weights.axis.count))
    return false;
  LIST_PUSH(matcher->scratch, fold->targets, target);
  return true;
}

// Finds the anchors that read the root, and their weights for this axis of it.
static bool findTargets(Matcher *matcher, Fold *fold) {
  MlirValue values[MaxBranches] = {opResult(matcher->root)};
  int axes[MaxBranches] = {fold->axis}, count = 1;
  for (int i = 0; i < count; i++) {
    if (axes[i] == NoAxis && fold->axis != NoAxis)
      return false;
    FOR_EACH_USE(use, values[i]) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      bool product = passesScale(user);
      if ((isLayoutOp(user) || opKind(user) == OpSlice || product) && count < MaxBranches) {
        if (contains(values, count, opResult(user)))
          return false; // both factors would carry the scale
        fold->scaleOnly |= product;
        values[count] = opResult(user);
        axes[count++] = axisAfter(values[i], user, axes[i]);
      } else if (!addTarget(matcher, use, axes[i], fold)) {
        return false;
      }
    }
  }
  if (fold->targets.count == 0)
    return false;
  fold->map = identityMap(matcher->scratch, fold->targets.items[0].weights.axis.count);
  return true;
}

static bool canTakeOffset(Matcher *matcher, const Anchor *anchor) {
  if (anchor->kind == OpTransposeConv2d)
    return refuse(matcher, "the outputs of a transpose_conv2d see different numbers of taps");
  if (!anchor->hasWeights)
    return refuse(matcher, "the weights are not a constant that can be read");
  if (anchor->kind == OpMatmul)
    return (anchor->weights.tensor.shape.sizes[0] == 1 && !hasFusedActivation(anchor->op)) ||
           refuse(matcher, "a batched or clamped matmul cannot pass an offset on");
  int64_t pads[6];
  for (int i = opIntegers(anchor->op, "pad", pads, COUNT_OF(pads)) - 1; i >= 0; i--)
    if (pads[i] != 0)
      return refuse(matcher, "the anchor pads, and its padding would not carry the offset");
  return hasFoldableBias(matcher, anchor);
}

static bool isFollowedByStep(MlirOperation op) {
  AffineStep step;
  MlirValue value = opResult(op);
  return affineStepOf(nextUser(&value, NULL), &step);
}

static bool canAbsorb(Matcher *matcher, const Fold *fold, const ChannelMap *map) {
  if (fold->scaleOnly && map->offsets)
    return refuse(matcher, "an offset does not pass through a product");
  for (int64_t i = 1; matcher->options->weightBits < 32 && i < map->count; i++)
    if (map->scale[i] != map->scale[0])
      return refuse(matcher, "the weights of a block would differ more, and so narrow worse");
  int newAdds = 0;
  for (int i = 0; i < fold->targets.count; i++) {
    Scalable *weights = &fold->targets.items[i].weights;
    if ((map->offsets && !canTakeOffset(matcher, &weights->anchor)) ||
        (map->scales && !canScaleWeights(matcher, weights, map->scale)))
      return false;
    newAdds +=
        map->offsets && weights->anchor.kind == OpMatmul && !isFollowedByStep(weights->anchor.op);
  }
  return newAdds <= 1 || refuse(matcher, "each matmul would need an add of its own");
}

static void gatherSteps(Matcher *matcher, AffineStep step, Fold *fold) {
  int axis = fold->axis;
  ChannelMap map;
  while (fold->steps.count < MaxChainLength &&
         extendMap(matcher->scratch, &fold->map, &step, axis, false, &map) &&
         canAbsorb(matcher, fold, &map)) {
    fold->map = map;
    LIST_PUSH(matcher->scratch, fold->steps, step);
    Path path = pathTo(stepInput(&step));
    axis = axisAtProducer(&path, axis);
    if (path.shared || !affineStepOf(path.producer, &step))
      break;
  }
}

static bool sumOffsets(Matcher *matcher, const ChannelMap *map, Target *target) {
  const Anchor *anchor = &target->weights.anchor;
  WeightAxis in = target->weights.axis, out;
  if (!weightAxisOfResult(anchor, anchorChannelAxis(anchor), &out))
    return false;
  double *sums = target->offsets = ARENA_NEW(matcher->scratch, double, out.count);
  target->outputs = out.count;
  for (int64_t i = 0; i < anchor->weights.count; i++)
    sums[i / out.inner % out.count] +=
        constantReal(&anchor->weights, i) * map->offset[i / in.inner % in.count];
  for (int64_t channel = 0; channel < out.count; channel++) {
    sums[channel] += anchor->kind == OpMatmul ? 0 : biasAt(anchor, channel);
    if (!fitsElement(anchor->element, sums[channel]))
      return refuse(matcher, "the bias would overflow");
  }
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Fold *fold = data, uniform = {.axis = NoAxis};
  AffineStep step;
  if (!affineStepOf(matcher->root, &step) || !isFloat(step.tensor.element) ||
      !findTargets(matcher, &uniform))
    return false;
  matcher->reason = "the constant varies along an axis that is not the anchor's input channels";
  for (int axis = step.tensor.shape.rank - 1; axis >= NoAxis && fold->steps.count == 0; axis--) {
    *fold = (Fold){.axis = axis};
    if (findTargets(matcher, fold))
      gatherSteps(matcher, step, fold);
  }
  for (int i = 0; fold->map.offsets && i < fold->targets.count; i++)
    if (!sumOffsets(matcher, &fold->map, &fold->targets.items[i]))
      return false;
  needFpMode(matcher, step.tensor.element, FpRelaxed);
  return fold->steps.count > 0;
}

static void describe(const void *data, Sketch *sketch) {
  const Fold *fold = data;
  sketch->anchor = fold->targets.items[0].weights.anchor.op;
  sketch->feedsAnchor = true;
  for (int i = 0; i < fold->steps.count; i++)
    sketchRemoves(sketch, fold->steps.items[i].op);
  for (int i = 0; i < fold->targets.count; i++) {
    const Anchor *anchor = &fold->targets.items[i].weights.anchor;
    Tensor result = sketchChanges(sketch, anchor->op)->result;
    if (fold->map.offsets && anchor->kind == OpMatmul && !isFollowedByStep(anchor->op))
      sketchAdds(sketch, OpAdd, &result, 1);
  }
}

static void build(const void *data, Rewriter *rewriter) {
  const Fold *fold = data;
  for (int i = 0; i < fold->targets.count; i++) {
    const Target *target = &fold->targets.items[i];
    const Anchor *anchor = &target->weights.anchor;
    MlirValue result = opResult(anchor->op);
    if (fold->map.offsets && anchor->kind == OpMatmul) {
      insertAfter(rewriter, result);
      interpose(rewriter, result,
                buildOffset(rewriter, result, anchorChannelAxis(anchor), target->offsets,
                            target->outputs));
    } else if (fold->map.offsets) {
      buildBias(rewriter, anchor, target->offsets, target->outputs);
    }
    if (fold->map.scales)
      buildScaledWeights(rewriter, &target->weights, fold->map.scale);
    markAbsorbing(rewriter, anchor->op);
  }
  bypassSteps(rewriter, fold->steps.items, fold->steps.count);
}

const Rule linearBeforeRule = {
    .name = "linear-before",
    .summary = "constant arithmetic before an anchor went into its weights and bias",
    .roots = TraitAffine,
    .matchSize = sizeof(Fold),
    .match = match,
    .describe = describe,
    .build = build,
};
