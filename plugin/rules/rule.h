// A rule is one rewrite. `match` changes nothing, `describe` tells what would go and come, and
// `build` does it. The driver does the rest: numerics gate, veto, dead ops, locations and the log.
//
// The driver ends because each rule lowers one of these, and raises none above it:
//   0. the products and casts to i8 whose operands are made from bytes or from their sums, and the
//      weights that are wider than was asked for;
//   1. the bytes that are transposed, then the number of transposes;
//   2. the constant arithmetic, pads and unfused clamps that have an anchor before or after them,
//      then the tensor.reshapes before such ops;
//   3. the number of ops between the inputs and the concats;
//   4. the number of ops, then the size of their results;
//   5. the attention that has no mark.
// Joining projections adds slices, but lowers the number of products, which no rule raises again.
//
// These float identities do not hold, and need the fp-mode beside them:
//   x + 0 = x            relaxed   -0 + 0 is +0
//   (x * a) * b = x * ab relaxed   it rounds once instead of twice; so does all reassociation
//   x * 0 = 0            finite    NaN * 0 and infinity * 0 are NaN
//   clamp(x, -max, max) = x  finite    it changes infinities
#ifndef TENSORMORPH_RULES_RULE_H
#define TENSORMORPH_RULES_RULE_H

#include "plugin/rules/common/matcher.h"

typedef struct {
  const char *name;
  const char *summary; // the log's reason for applying it
  int roots;           // the traits of the ops to try
  size_t matchSize;    // `match` starts zeroed

  // False without a reason means that the pattern is not there at all.
  bool (*match)(Matcher *matcher, void *match);
  // Only for rules that an advisor may veto.
  void (*describe)(const void *match, Sketch *sketch);
  void (*build)(const void *match, Rewriter *rewriter);
} Rule;

#define RULE(rule, pass, stage) extern const Rule rule;
#include "plugin/rules/table.def"
#undef RULE

#endif
