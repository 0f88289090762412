// reduce(reshape(transpose(x)))  ->  transpose(reduce(reshape(x)))
// This is a mean over flattened pixels. Each axis of the reshape's result is a run of x's own
// elements, so the reduction can read x as it lies, and only its small result is transposed.
#include "plugin/rules/common/regroup.h"
#include "plugin/rules/common/relayout.h"
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation transpose, reduction;
  Permutation toSource; // of the reduction's input
} Sinking;

static bool match(Matcher *matcher, void *data) {
  Sinking *sinking = data;
  MlirOperation reshape = opProducer(matcher->root, 0);
  if (opKind(reshape) != OpReshape)
    return false;
  *sinking = (Sinking){.transpose = opProducer(reshape, 0), .reduction = matcher->root};
  Permutation first;
  if (!permutationOf(sinking->transpose, &first))
    return false;
  if (!hasOneUse(opResult(sinking->transpose)) || !hasOneUse(opResult(reshape)))
    return refuse(matcher, "the transpose has other users");
  if (!findUndoingPermutation(&first, reshape, &sinking->toSource))
    return refuse(matcher, "the reshape mixes the axes that the transpose moved");
  return canRelayout(matcher->root, &sinking->toSource, false);
}

static void describe(const void *data, Sketch *sketch) {
  const Sinking *sinking = data;
  sketch->anchor = sinking->transpose;
  sketchRemoves(sketch, sinking->transpose);
  Tensor result = sketchChanges(sketch, sinking->reduction)->result;
  sketchAdds(sketch, OpTranspose, &result, 1);
}

static void build(const void *data, Rewriter *rewriter) {
  const Sinking *sinking = data;
  MlirOperation reduction = sinking->reduction;
  Tensor input = sketchTensor(opOperand(reduction, 0));
  input = permuteTensor(&input, &sinking->toSource);
  replaceOperand(rewriter, reduction, 0,
                 createReshape(rewriter, opOperand(sinking->transpose, 0), typeOfTensor(&input)));
  relayoutAndRestore(rewriter, reduction, &sinking->toSource);
}

const Rule transposeBelowReductionRule = {
    .name = "transpose-below-reduction",
    .summary = "the transpose moved below a reshape and a reduction",
    .roots = TraitReduction,
    .matchSize = sizeof(Sinking),
    .match = match,
    .describe = describe,
    .build = build,
};
