// anchor(x, W, b) * s + o  ->  anchor(x, W * s, b * s + o)
// s and o come from a chain of constant adds, subs and muls, seen through transposes and reshapes.
// They are constant along every axis but the channels, and the new weights and bias stay in range.
// After a concat of anchors, each takes its part. A matmul has no bias, so one add stays.
// clone-for-linear does the same to a clone of an anchor that has other users.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

#include <mlir-c/BuiltinAttributes.h>

typedef struct {
  Path path;
  Scalable weights;
  int64_t first; // its first channel in the map
} Source;

typedef struct {
  LIST_OF(Source) sources;
  LIST_OF(AffineStep) steps;
  int axis; // at the first step
  ChannelMap map;
  bool keepsOffset;
} Fold;

// A value whose channels are [first, first + count) of the map; the count may be unknown.
typedef struct {
  MlirValue value;
  int axis;
  int64_t first, count;
} Branch;

typedef LIST_OF(Branch) BranchList;

static bool splitConcat(Arena *arena, MlirOperation concat, Branch branch, BranchList *branches) {
  bool alongChannels = opInteger(concat, "axis") == branch.axis;
  for (int i = 0; i < opOperandCount(concat); i++) {
    Tensor part;
    branch.value = opOperand(concat, i);
    if (!tensorOf(branch.value, &part) ||
        (alongChannels && (branch.count < 0 || part.shape.sizes[branch.axis] < 0)))
      return false;
    if (alongChannels)
      branch.count = part.shape.sizes[branch.axis];
    LIST_PUSH(arena, *branches, branch);
    branch.first += alongChannels ? branch.count : 0;
  }
  return true;
}

// Finds the anchors that make the step's input, and their weights for this axis of it.
static bool findSources(Matcher *matcher, const AffineStep *step, bool cloning, Fold *fold) {
  int64_t channels = fold->axis == NoAxis ? 1 : step->tensor.shape.sizes[fold->axis];
  BranchList branches = {0};
  LIST_PUSH(matcher->scratch, branches, ((Branch){stepInput(step), fold->axis, 0, channels}));
  for (int i = 0; i < branches.count; i++) {
    Branch branch = branches.items[i];
    Source source = {.path = pathTo(branch.value), .first = branch.first};
    Anchor *anchor = &source.weights.anchor;
    branch.axis = axisAtProducer(&source.path, branch.axis);
    if (branch.axis == NoAxis && fold->axis != NoAxis)
      return false;
    if (!cloning && !source.path.shared && opKind(source.path.producer) == OpConcat) {
      if (!splitConcat(matcher->scratch, source.path.producer, branch, &branches))
        return false;
      continue;
    }
    if (!anchorOf(source.path.producer, anchor))
      return fold->sources.count > 0 && refuse(matcher, "a branch of the concat is no anchor");
    if (source.path.shared != cloning)
      return !cloning && refuse(matcher, "the anchor has other users");
    if (hasFusedActivation(anchor->op))
      return refuse(matcher, "the anchor is already clamped");
    if (!weightAxisOfResult(anchor, branch.axis, &source.weights.axis))
      return false;
    if (channels == DynamicSize)
      channels = source.weights.axis.count;
    if (source.weights.axis.count != (branch.count == DynamicSize ? channels : branch.count) ||
        source.first + source.weights.axis.count > channels)
      return false;
    fold->keepsOffset |= anchor->kind == OpMatmul;
    LIST_PUSH(matcher->scratch, fold->sources, source);
  }
  fold->map = identityMap(matcher->scratch, channels);
  return fold->sources.count > 0;
}

static int64_t biasLength(const Fold *fold, const Source *source) {
  return fold->axis == NoAxis ? source->weights.anchor.bias.count : source->weights.axis.count;
}

static double foldedBias(const Fold *fold, const ChannelMap *map, const Source *source, int64_t i) {
  int64_t channel = fold->axis == NoAxis ? 0 : source->first + i;
  return (biasAt(&source->weights.anchor, i) * map->scale[channel]) +
         (fold->keepsOffset ? 0 : map->offset[channel]);
}

static bool changesBias(const Fold *fold, const ChannelMap *map, const Source *source) {
  return source->weights.anchor.kind != OpMatmul &&
         (map->scales || (map->offsets && !fold->keepsOffset));
}

static bool sumsInHalves(MlirOperation convolution) {
  return elementOf(mlirTypeAttrGetValue(opAttribute(convolution, "acc_type"))) == ElementF16;
}

static bool canAbsorb(Matcher *matcher, const Fold *fold, const ChannelMap *map, Element element) {
  for (int i = 0; i < fold->sources.count; i++) {
    Source *source = &fold->sources.items[i];
    if (map->scales && !canScaleWeights(matcher, &source->weights, map->scale + source->first))
      return false;
    if (!changesBias(fold, map, source))
      continue;
    if (!hasFoldableBias(matcher, &source->weights.anchor))
      return false;
    if (map->offsets && !fold->keepsOffset && sumsInHalves(source->weights.anchor.op))
      return refuse(matcher, "an f16 sum that starts from the offset would lose its small terms");
    for (int64_t channel = 0; channel < biasLength(fold, source); channel++)
      if (!fitsElement(element, foldedBias(fold, map, source, channel)))
        return refuse(matcher, "the bias would overflow");
  }
  for (int64_t channel = 0; fold->keepsOffset && channel < map->count; channel++)
    if (!fitsElement(element, map->offset[channel]))
      return refuse(matcher, "the offset would overflow");
  return true;
}

static void gatherSteps(Matcher *matcher, AffineStep step, Fold *fold) {
  int axis = fold->axis;
  ChannelMap map;
  while (fold->steps.count < MaxChainLength &&
         extendMap(matcher->scratch, &fold->map, &step, axis, true, &map) &&
         canAbsorb(matcher, fold, &map, step.tensor.element)) {
    fold->map = map;
    LIST_PUSH(matcher->scratch, fold->steps, step);
    MlirValue value = opResult(step.op);
    MlirOperation user = nextUser(&value, &axis);
    if (!affineStepOf(user, &step) || !mlirValueEqual(stepInput(&step), value))
      break;
  }
}

static bool addStays(const Fold *fold) { return fold->keepsOffset && fold->map.offsets; }

static bool matchFold(Matcher *matcher, Fold *best, bool cloning) {
  AffineStep step;
  Fold uniform = {.axis = NoAxis};
  if (!affineStepOf(matcher->root, &step) || !findSources(matcher, &step, cloning, &uniform))
    return false;
  if (cloning && !mayClone(matcher, &uniform.sources.items[0].path, step.op))
    return false;
  matcher->reason = "the constant varies along an axis that is not the anchor's channels";
  for (int axis = step.tensor.shape.rank - 1; axis >= 0; axis--) {
    Fold fold = {.axis = axis};
    if (findSources(matcher, &step, cloning, &fold))
      gatherSteps(matcher, step, &fold);
    if (fold.steps.count > best->steps.count)
      *best = fold;
  }
  if (best->steps.count == 0) {
    gatherSteps(matcher, step, &uniform);
    *best = uniform;
  }
  if (best->steps.count == 1 && addStays(best) && (cloning || !best->map.scales))
    return refuse(matcher, "a matmul has no bias to hold the offset");
  needFpMode(matcher, step.tensor.element, FpRelaxed);
  return best->steps.count > 0;
}

static bool matchOwn(Matcher *matcher, void *fold) { return matchFold(matcher, fold, false); }
static bool matchShared(Matcher *matcher, void *fold) { return matchFold(matcher, fold, true); }

static void describe(const void *match, Sketch *sketch) {
  const Fold *fold = match;
  for (int i = fold->sources.count - 1; i >= 0; i--)
    describeAbsorber(&fold->sources.items[i].path, sketch);
  for (int i = 0; i < fold->steps.count; i++)
    sketchRemoves(sketch, fold->steps.items[i].op);
  if (addStays(fold))
    sketchAdds(sketch, OpAdd, &fold->steps.items[0].tensor, 1);
}

static void build(const void *match, Rewriter *rewriter) {
  const Fold *fold = match;
  const AffineStep *head = &fold->steps.items[0];
  for (int i = 0; i < fold->sources.count; i++) {
    Source source = fold->sources.items[i];
    Anchor *anchor = &source.weights.anchor;
    anchor->op = privateProducer(rewriter, &source.path, head->op);
    if (changesBias(fold, &fold->map, &source)) {
      int64_t count = biasLength(fold, &source);
      double *bias = ARENA_NEW(rewriter->scratch, double, count);
      for (int64_t channel = 0; channel < count; channel++)
        bias[channel] = foldedBias(fold, &fold->map, &source, channel);
      buildBias(rewriter, anchor, bias, count);
    }
    if (fold->map.scales)
      buildScaledWeights(rewriter, &source.weights, fold->map.scale + source.first);
    markAbsorbing(rewriter, anchor->op);
  }
  insertBefore(rewriter, head->op);
  if (addStays(fold))
    replaceOperand(
        rewriter, head->op, head->inputOperand,
        buildOffset(rewriter, stepInput(head), fold->axis, fold->map.offset, fold->map.count));
  bypassSteps(rewriter, fold->steps.items, fold->steps.count);
}

const Rule linearAfterRule = {
    .name = "linear-after",
    .summary = "constant arithmetic after an anchor went into its weights and bias",
    .roots = TraitAffine,
    .matchSize = sizeof(Fold),
    .match = matchOwn,
    .describe = describe,
    .build = build,
};

const Rule cloneForLinearRule = {
    .name = "clone-for-linear",
    .summary = "a clone of the anchor absorbed one user's constant arithmetic",
    .roots = TraitAffine,
    .matchSize = sizeof(Fold),
    .match = matchShared,
    .describe = describe,
    .build = build,
};
