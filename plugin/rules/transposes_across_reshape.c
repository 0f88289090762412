// transpose(reshape(transpose(x)))  ->  reshape(transpose(reshape(x))), or only a reshape
// The reshape only splits and joins axes.
#include "plugin/rules/common/regroup.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation first, second;
  Regrouping regrouping;
  bool firstGoes;
} Merge;

static bool match(Matcher *matcher, void *data) {
  Merge *merge = data;
  MlirOperation reshape = opProducer(matcher->root, 0);
  if (opKind(reshape) != OpReshape)
    return false;
  merge->first = opProducer(reshape, 0);
  merge->second = matcher->root;
  Permutation first, second;
  Tensor result;
  if (!permutationOf(merge->first, &first) || !permutationOf(merge->second, &second) ||
      !tensorOf(opResult(merge->second), &result) || dynamicAxisCount(&result.shape) > 1)
    return false;
  if (!planRegrouping(&first, reshape, &second, &merge->regrouping))
    return refuse(matcher, "the reshape between the transposes mixes their axes");
  merge->firstGoes = hasOneUse(opResult(merge->first)) && hasOneUse(opResult(reshape));
  return merge->firstGoes || merge->regrouping.permutation.rank <= 1 ||
         refuse(matcher, "the first transpose has other users");
}

static void describe(const void *data, Sketch *sketch) {
  const Merge *merge = data;
  sketchRemoves(sketch, merge->second);
  if (merge->firstGoes)
    sketchRemoves(sketch, merge->first);
  if (merge->regrouping.permutation.rank > 1) {
    Tensor permuted = permuteTensor(&merge->regrouping.input, &merge->regrouping.permutation);
    sketchAdds(sketch, OpTranspose, &permuted, 1);
  }
}

static void build(const void *data, Rewriter *rewriter) {
  const Merge *merge = data;
  replaceByReshape(rewriter, merge->second,
                   buildRegrouping(rewriter, &merge->regrouping, opOperand(merge->first, 0)));
}

const Rule transposesAcrossReshapeRule = {
    .name = "transposes-across-reshape",
    .summary = "two transposes around a reshape cancelled or became one",
    .roots = TraitTranspose,
    .matchSize = sizeof(Merge),
    .match = match,
    .describe = describe,
    .build = build,
};
