// transpose(f(transpose(a), transpose(b), ...))  ->  f'(a, b, ...)
// f is any graph of elementwise ops, casts, concats, slices, pads, tiles, reverses and reductions,
// with any number of inputs and outputs. Its transposes move to where the fewest bytes are
// transposed; see common/region.h.
// bake-transpose also lets convolutions and pools take a spatial permutation into their weights and
// attributes, but only if no new transpose is left.
#include "plugin/rules/common/region.h"
#include "plugin/rules/common/relayout.h"
#include "plugin/rules/rule.h"

// A transpose borders two regions. It is marked as judged for each side on its own.
static const void *sideKey(MlirOperation transpose, bool downstream) {
  return (const char *)transpose.ptr + downstream;
}

static void markIfBorder(Matcher *matcher, MlirOperation op, const Permutation *border,
                         bool downstream) {
  Permutation own;
  if (permutationOf(op, &own) && permutationsEqual(&own, border))
    pointerMapSet(matcher->sweep, matcher->judged, sideKey(op, downstream), 1);
}

static void markJudged(Matcher *matcher, const Region *region) {
  for (int i = 0; i < region->nets.count; i++) {
    const Net *net = &region->nets.items[i];
    if (net->producer.kind != PinMember)
      markIfBorder(matcher, net->producer.op, &region->toOld, true);
    for (int j = 0; j < net->users.count; j++)
      if (net->users.items[j].kind != PinMember)
        markIfBorder(matcher, net->users.items[j].op, &region->toNew, false);
  }
}

static int64_t savedCost(const Region *region) {
  int64_t saved = 0;
  for (int i = 0; i < region->nets.count; i++) {
    const Net *net = &region->nets.items[i];
    if (!netChanges(region, net))
      continue;
    int gone = (net->producer.kind == PinNew) - netIsCut(region, net);
    for (int j = 0; j < net->users.count; j++)
      gone += net->users.items[j].kind == PinNew;
    saved += gone * transposeCost(&net->tensor, &region->toNew);
  }
  for (int i = 0; i < region->members.count; i++)
    if (region->members.items[i].flipped)
      saved -= exitCost(region, region->members.items[i].op);
  return saved;
}

// A cut net whose producer is a transpose keeps that one.
static bool needsNewTranspose(const Region *region, const Net *net) {
  return netChanges(region, net) && netIsCut(region, net) && net->producer.kind != PinNew;
}

static MlirOperation firstWindowOp(const Region *region, bool flippedOnly) {
  for (int i = 0; i < region->members.count; i++) {
    const Member *member = &region->members.items[i];
    if ((member->flipped || !flippedOnly) && opHasTrait(member->op, TraitConvolution | TraitPool))
      return member->op;
  }
  return (MlirOperation){NULL};
}

static bool bakingCancels(Matcher *matcher, const Region *region) {
  if (mlirOperationIsNull(firstWindowOp(region, false)))
    return false;
  bool cancels = !mlirOperationIsNull(firstWindowOp(region, true)) && savedCost(region) > 0;
  for (int i = 0; cancels && i < region->nets.count; i++) {
    const Net *net = &region->nets.items[i];
    cancels = !needsNewTranspose(region, net) || actsAsReshape(&net->tensor.shape, &region->toNew);
  }
  if (!cancels)
    return refuse(matcher, "the transpose that baking would leave does not cancel");
  for (int i = 0; i < region->members.count; i++) {
    MlirOperation op = region->members.items[i].op;
    if (region->members.items[i].flipped &&
        (opHasTrait(op, TraitConvolution) || opKind(op) == OpAvgPool2d))
      needFpMode(matcher, sketchTensor(opResult(op)).element, FpRelaxed); // the sum is reordered
  }
  return true;
}

static bool matchSide(Matcher *matcher, const Permutation *permutation, bool downstream,
                      bool windows, Region *region) {
  if (pointerMapGet(matcher->judged, sideKey(matcher->root, downstream)) >= 0)
    return false;
  Permutation inverse = invertPermutation(permutation);
  *region = (Region){.toNew = downstream ? inverse : *permutation,
                     .toOld = downstream ? *permutation : inverse,
                     .windows = windows};
  planRegion(matcher, downstream ? opResult(matcher->root) : opOperand(matcher->root, 0), region);
  markJudged(matcher, region);
  if (windows)
    return bakingCancels(matcher, region);
  return region->members.count > 0 &&
         (savedCost(region) > 0 || refuse(matcher, "no other place transposes fewer bytes"));
}

static bool matchRegion(Matcher *matcher, Region *region, bool windows) {
  Permutation permutation;
  if (!permutationOf(matcher->root, &permutation) || isIdentityPermutation(&permutation))
    return false;
  int last = permutation.rank - 1;
  if (windows && (permutation.axes[0] != 0 || permutation.axes[last] != last))
    return false;
  return matchSide(matcher, &permutation, true, windows, region) ||
         matchSide(matcher, &permutation, false, windows, region);
}

static bool matchPlain(Matcher *matcher, void *region) {
  return matchRegion(matcher, region, false);
}
static bool matchBaked(Matcher *matcher, void *region) {
  return matchRegion(matcher, region, true);
}

static void describe(const void *data, Sketch *sketch) {
  const Region *region = data;
  int64_t largest = 0;
  for (int i = 0; i < region->nets.count; i++) {
    const Net *net = &region->nets.items[i];
    if (!netChanges(region, net))
      continue;
    int64_t cost = transposeCost(&net->tensor, &region->toNew);
    for (int j = -1; j < net->users.count; j++) {
      const Pin *pin = j < 0 ? &net->producer : &net->users.items[j];
      if (pin->kind != PinNew || (j < 0 && netIsCut(region, net)))
        continue;
      sketchRemoves(sketch, pin->op);
      sketch->anchor = cost > largest ? pin->op : sketch->anchor;
      largest = cost > largest ? cost : largest;
    }
    if (needsNewTranspose(region, net))
      sketchAdds(sketch,
                 actsAsReshape(&net->tensor.shape, &region->toNew) ? OpReshape : OpTranspose,
                 &net->tensor, 1);
  }
  for (int i = 0; i < region->members.count; i++)
    if (region->members.items[i].flipped)
      sketchChanges(sketch, region->members.items[i].op);
  if (region->windows)
    sketch->anchor = firstWindowOp(region, true);
}

static MlirValue valueInNewLayout(Rewriter *rewriter, const Region *region, const Net *net) {
  const Pin *producer = &net->producer;
  Permutation own;
  if (pinIsFlipped(region, producer))
    return net->value;
  if (producer->kind == PinNew)
    return opOperand(producer->op, 0);
  if (producer->kind != PinComposes || !permutationOf(producer->transpose, &own))
    return permuteValue(rewriter, net->value, &region->toNew);
  Permutation both = composePermutations(&own, &region->toNew);
  Tensor permuted = permuteTensor(&net->tensor, &region->toNew);
  insertBefore(rewriter, producer->op);
  if (producer->regrouping)
    return createReshape(
        rewriter,
        buildRegrouping(rewriter, producer->regrouping, opOperand(producer->transpose, 0)),
        typeOfTensor(&permuted));
  return createTranspose(rewriter, opOperand(producer->op, 0), &both, typeOfTensor(&permuted));
}

static void composeUser(Rewriter *rewriter, const Region *region, const Pin *user,
                        MlirValue inNew) {
  Permutation own;

  insertBefore(rewriter, user->transpose);
  if (permutationOf(user->op, &own)) {
    Permutation both = composePermutations(&region->toOld, &own);
    replaceOp(rewriter, user->op, createTranspose(rewriter, inNew, &both, opResultType(user->op)));
  } else {
    replaceByReshape(rewriter, user->transpose, buildRegrouping(rewriter, user->regrouping, inNew));
  }
}

static void reconnect(Rewriter *rewriter, const Region *region, const Net *net) {
  bool flipped = pinIsFlipped(region, &net->producer);
  MlirValue inNew = valueInNewLayout(rewriter, region, net), inOld = net->value;
  if (flipped && netIsCut(region, net))
    inOld = permuteValue(rewriter, net->value, &region->toOld);
  for (int i = 0; i < net->users.count; i++) {
    const Pin *user = &net->users.items[i];
    if (user->kind == PinNew) {
      replaceOp(rewriter, user->op, inNew);
    } else if (user->kind == PinComposes && (flipped || net->producer.kind == PinNew)) {
      composeUser(rewriter, region, user, inNew);
    } else {
      replaceOperand(rewriter, user->op, user->operand, pinIsFlipped(region, user) ? inNew : inOld);
    }
  }
}

static void build(const void *data, Rewriter *rewriter) {
  const Region *region = data;
  for (int i = 0; i < region->members.count; i++) {
    MlirOperation op = region->members.items[i].op;
    if (region->members.items[i].flipped)
      (exitCost(region, op) > 0 ? relayoutAndRestore : relayout)(rewriter, op, &region->toNew);
  }
  for (int i = 0; i < region->nets.count; i++)
    if (netChanges(region, &region->nets.items[i]))
      reconnect(rewriter, region, &region->nets.items[i]);
}

const Rule transposeRegionRule = {
    .name = "transpose-region",
    .summary = "a region changed its layout, so that fewer bytes are transposed",
    .roots = TraitTranspose,
    .matchSize = sizeof(Region),
    .match = matchPlain,
    .describe = describe,
    .build = build,
};

const Rule bakeTransposeRule = {
    .name = "bake-transpose",
    .summary = "a spatial permutation went into the weights and attributes",
    .roots = TraitTranspose,
    .matchSize = sizeof(Region),
    .match = matchBaked,
    .describe = describe,
    .build = build,
};
