// anchor(x) {tensormorph.fused_activation = "clamp", ...}  ->  clamp(anchor(x))
// No clamp is added if the anchor's only user is one that already does the work.
#include "plugin/rules/common/bound.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation anchor;
  Clamp clamp;
  bool followedByClamp;
} Expansion;

static bool match(Matcher *matcher, void *data) {
  Expansion *expansion = data;
  if (!hasFusedActivation(matcher->root))
    return false;
  if (!fusedClampOf(matcher->root, &expansion->clamp))
    return refuse(matcher, "the fused activation cannot be read");
  expansion->anchor = matcher->root;
  MlirValue value = opResult(matcher->root);
  const Clamp *fused = &expansion->clamp;
  Clamp next;
  expansion->followedByClamp = clampOf(nextUser(&value, NULL), &next) && next.min >= fused->min &&
                               next.max <= fused->max && (next.ignoreNan || !fused->ignoreNan);
  return true;
}

static void build(const void *data, Rewriter *rewriter) {
  const Expansion *expansion = data;
  MlirValue result = opResult(expansion->anchor);
  removeFusedClamp(expansion->anchor);
  if (expansion->followedByClamp)
    return;
  insertAfter(rewriter, result);
  interpose(rewriter, result,
            createClamp(rewriter, result, &expansion->clamp, mlirValueGetType(result)));
}

const Rule expandClampRule = {
    .name = "expand-clamp",
    .summary = "the fused activation became a clamp again",
    .roots = TraitAnchor,
    .matchSize = sizeof(Expansion),
    .match = match,
    .build = build,
};
