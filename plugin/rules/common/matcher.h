// What a rule's `match` works with.
#ifndef TENSORMORPH_RULES_COMMON_MATCHER_H
#define TENSORMORPH_RULES_COMMON_MATCHER_H

#include "plugin/ir/numerics.h"
#include "plugin/rewriting/rewriter.h"

typedef struct {
  FpMode fpMode;
  double maxConstantGrowth;
  int weightBits; // that weights are narrowed to, or 32
  bool eraseFusedClamps;
  bool combined; // in tosa-opt, not in a single pass
  bool advised;  // an advisor will judge the match
} RuleOptions;

typedef struct {
  MlirOperation root;
  OpKind kind; // of the root
  const RuleOptions *options;
  Arena *scratch; // lasts until the rewrite is built or dropped

  const char *reason; // set by refuse
  FpMode needs;       // set by needFpMode

  // Lasts for one sweep over the graph, so that a rule judges a large region only once.
  Arena *sweep;
  PointerMap *judged;
} Matcher;

// The pattern is there, but may not be rewritten. Returns false, for `return refuse(...)`.
static inline bool refuse(Matcher *matcher, const char *reason) {
  matcher->reason = reason;
  return false;
}

// On floats the rewrite is right only from this mode on.
static inline void needFpMode(Matcher *matcher, Element element, FpMode mode) {
  if (isFloat(element) && mode > matcher->needs)
    matcher->needs = mode;
}

#endif
