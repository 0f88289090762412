// clamp(anchor(x))  ->  clamp(anchor(x) {tensormorph.fused_activation = "clamp", ...})
// Transposes and reshapes may stand between them. The clamp stays, for back ends that do not read
// the attributes, unless erase-fused-clamps is set.
// clone-for-clamp does the same to a clone of an anchor that has other users.
#include "plugin/rules/common/bound.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation clamp;
  Path path;
  Clamp fused;
  bool alreadyFused, erases;
} Fusion;

static bool matchFusion(Matcher *matcher, Fusion *fusion, bool cloning) {
  if (matcher->kind != OpClamp)
    return false;
  MlirOperation clamp = fusion->clamp = matcher->root;
  fusion->path = pathTo(opOperand(clamp, 0));
  MlirOperation anchor = fusion->path.producer;
  Bound bound;
  if (!isAnchor(anchor) || !boundOf(matcher, clamp, &bound))
    return false;
  fusion->erases =
      matcher->options->eraseFusedClamps && haveSameType(opOperand(clamp, 0), opResult(clamp));
  Clamp earlier = {0};
  bool clamped = hasFusedActivation(anchor);
  if (clamped) {
    if (!fusedClampOf(anchor, &earlier))
      return !cloning && refuse(matcher, "the anchor has a fused activation that cannot be read");
    Bound first = boundOfClamp(&earlier, bound.element);
    bound = composeBounds(matcher, &first, &bound);
  }
  fusion->fused = clampOfBound(matcher, &bound);
  fusion->alreadyFused = clamped && clampsEqual(&earlier, &fusion->fused);
  if (fusion->alreadyFused) {
    fusion->path.shared = false; // the anchor does not change
    return fusion->erases && !cloning;
  }
  if (fusion->path.shared != cloning)
    return !cloning && refuse(matcher, "the anchor has other users");
  return !cloning || mayClone(matcher, &fusion->path, clamp);
}

static bool matchOwn(Matcher *matcher, void *fusion) { return matchFusion(matcher, fusion, false); }
static bool matchShared(Matcher *matcher, void *fusion) {
  return matchFusion(matcher, fusion, true);
}

// A clamp that stays costs nothing on a back end that reads the attributes.
static void describe(const void *data, Sketch *sketch) {
  const Fusion *fusion = data;
  describeAbsorber(&fusion->path, sketch);
  sketchRemoves(sketch, fusion->clamp);
}

static void build(const void *data, Rewriter *rewriter) {
  const Fusion *fusion = data;
  MlirOperation anchor = privateProducer(rewriter, &fusion->path, fusion->clamp);
  setFusedClamp(anchor, &fusion->fused);
  markAbsorbing(rewriter, anchor);
  if (fusion->erases)
    replaceOp(rewriter, fusion->clamp, opOperand(fusion->clamp, 0));
}

const Rule fuseClampRule = {
    .name = "fuse-clamp",
    .summary = "the clamp went into the anchor's attributes",
    .roots = TraitBound,
    .matchSize = sizeof(Fusion),
    .match = matchOwn,
    .describe = describe,
    .build = build,
};

const Rule cloneForClampRule = {
    .name = "clone-for-clamp",
    .summary = "a clone of the anchor absorbed one user's clamp",
    .roots = TraitBound,
    .matchSize = sizeof(Fusion),
    .match = matchShared,
    .describe = describe,
    .build = build,
};
