// transpose(x)  ->  reshape(x)
// Only unit axes move, and at most one size is dynamic. A reshape before it is looked through, so
// the transpose of any unit-expanded vector is one reshape of that vector.
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation transpose;
  bool identity;
} Match;

static bool match(Matcher *matcher, void *data) {
  Match *found = data;
  Permutation permutation;
  Tensor input, result;
  MlirOperation op = found->transpose = matcher->root;
  if (!permutationOf(op, &permutation))
    return false;
  found->identity =
      isIdentityPermutation(&permutation) && haveSameType(opOperand(op, 0), opResult(op));
  return found->identity ||
         (tensorOf(opOperand(op, 0), &input) && tensorOf(opResult(op), &result) &&
          actsAsReshape(&input.shape, &permutation) && dynamicAxisCount(&result.shape) <= 1);
}

static void describe(const void *data, Sketch *sketch) {
  const Match *found = data;
  sketchRemoves(sketch, found->transpose);
  if (!found->identity)
    sketchAddsCopy(sketch, found->transpose)->name = opKindName(OpReshape);
}

static void build(const void *data, Rewriter *rewriter) {
  const Match *found = data;
  MlirValue value = opOperand(found->transpose, 0);
  if (found->identity)
    replaceOp(rewriter, found->transpose, value);
  else
    replaceByReshape(rewriter, found->transpose,
                     opIs(definingOp(value), "tosa.reshape") ? opOperand(definingOp(value), 0)
                                                             : value);
}

const Rule transposeToReshapeRule = {
    .name = "transpose-to-reshape",
    .summary = "a transpose that moves only unit axes became a reshape",
    .roots = TraitTranspose,
    .matchSize = sizeof(Match),
    .match = match,
    .describe = describe,
    .build = build,
};
