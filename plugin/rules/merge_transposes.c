// transpose(transpose(x, p), q)  ->  transpose(x, p then q), or x if that is the identity
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation inner, outer;
  Permutation both;
  bool cancels;
} Merge;

static bool match(Matcher *matcher, void *data) {
  Merge *merge = data;
  Permutation first, second;
  merge->outer = matcher->root;
  merge->inner = opProducer(merge->outer, 0);
  if (!permutationOf(merge->inner, &first) || !permutationOf(merge->outer, &second) ||
      first.rank != second.rank)
    return false;
  merge->both = composePermutations(&first, &second);
  merge->cancels = isIdentityPermutation(&merge->both) &&
                   haveSameType(opOperand(merge->inner, 0), opResult(merge->outer));
  // If the inner one stays, a mere reshape must not turn into a real transpose.
  Tensor middle;
  return merge->cancels || hasOneUse(opResult(merge->inner)) ||
         !tensorOf(opResult(merge->inner), &middle) || !actsAsReshape(&middle.shape, &second);
}

static void describe(const void *data, Sketch *sketch) {
  const Merge *merge = data;
  sketchRemoves(sketch, merge->outer);
  if (hasOneUse(opResult(merge->inner)))
    sketchRemoves(sketch, merge->inner);
  if (!merge->cancels)
    sketchAddsCopy(sketch, merge->outer);
}

static void build(const void *data, Rewriter *rewriter) {
  const Merge *merge = data;
  MlirValue value = opOperand(merge->inner, 0);
  if (!merge->cancels)
    value = createTranspose(rewriter, value, &merge->both, opResultType(merge->outer));
  replaceOp(rewriter, merge->outer, value);
}

const Rule mergeTransposesRule = {
    .name = "merge-transposes",
    .summary = "two transposes cancelled or became one",
    .roots = TraitTranspose,
    .matchSize = sizeof(Merge),
    .match = match,
    .describe = describe,
    .build = build,
};
