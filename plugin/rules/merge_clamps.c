// clamp(clamp(x))  ->  clamp(x)
// maximum(x, c), minimum(x, c)  ->  clamp(x), alone or merged with a neighbour (bound-to-clamp)
// Transposes and reshapes may stand between the two. One clamp must be able to treat a NaN as both
// did. TOSA has no i32 clamp, so none is made where there was none.
#include "plugin/rules/common/bound.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation inner, outer; // inner is null for a lone minimum or maximum
  int innerOperand, outerOperand;
  Clamp clamp;
} Merge;

static bool matchBounds(Matcher *matcher, Merge *merge, bool clampsOnly) {
  Bound outer, inner;
  if (!boundOf(matcher, matcher->root, &outer))
    return false;
  *merge = (Merge){.outer = matcher->root, .outerOperand = outer.inputOperand};
  Path path = pathTo(opOperand(matcher->root, outer.inputOperand));
  bool hasInner =
      !path.shared && boundOf(matcher, path.producer, &inner) &&
      haveSameType(opOperand(path.producer, inner.inputOperand), opResult(path.producer));
  int ops = hasInner ? 2 : 1;
  int clamps = (matcher->kind == OpClamp) + (hasInner && opKind(path.producer) == OpClamp);
  if (clampsOnly ? clamps != 2 : clamps == ops)
    return false;
  if (clamps == 0 && outer.element == ElementI32)
    return refuse(matcher, "TOSA has no clamp for i32");
  if (hasInner) {
    Matcher trial = *matcher;
    Bound both = composeBounds(&trial, &inner, &outer);
    merge->clamp = clampOfBound(&trial, &both);
    // If the pair cannot merge, a minimum or maximum may still become a clamp of its own.
    if (trial.needs <= matcher->options->fpMode || matcher->kind == OpClamp) {
      matcher->needs = trial.needs;
      merge->inner = path.producer;
      merge->innerOperand = inner.inputOperand;
      return true;
    }
  }
  merge->clamp = clampOfBound(matcher, &outer);
  return true;
}

static bool matchClamps(Matcher *matcher, void *merge) { return matchBounds(matcher, merge, true); }
static bool matchOthers(Matcher *matcher, void *merge) {
  return matchBounds(matcher, merge, false);
}

static void describe(const void *data, Sketch *sketch) {
  const Merge *merge = data;
  if (!mlirOperationIsNull(merge->inner))
    sketchRemoves(sketch, merge->inner);
  sketchRemoves(sketch, merge->outer);
  Tensor result = sketchTensor(opResult(merge->outer));
  sketchAdds(sketch, OpClamp, &result, 1);
}

static void build(const void *data, Rewriter *rewriter) {
  const Merge *merge = data;
  if (!mlirOperationIsNull(merge->inner))
    replaceOp(rewriter, merge->inner, opOperand(merge->inner, merge->innerOperand));
  replaceOp(rewriter, merge->outer,
            createClamp(rewriter, opOperand(merge->outer, merge->outerOperand), &merge->clamp,
                        opResultType(merge->outer)));
}

const Rule mergeClampsRule = {
    .name = "merge-clamps",
    .summary = "two clamps became one",
    .roots = TraitBound,
    .matchSize = sizeof(Merge),
    .match = matchClamps,
    .describe = describe,
    .build = build,
};

const Rule boundToClampRule = {
    .name = "bound-to-clamp",
    .summary = "a minimum or maximum with a constant became a clamp",
    .roots = TraitBound,
    .matchSize = sizeof(Merge),
    .match = matchOthers,
    .describe = describe,
    .build = build,
};
