// attention(q, k, v)  ->  the same, marked: a back end may round the factors of its two products to
// bf16. The scores, the softmax and all sums stay in f32, and so does the graph.
#include "plugin/ir/function.h"
#include "plugin/ir/rounding.h"
#include "plugin/ir/softmax.h"
#include "plugin/rules/rule.h"

static bool match(Matcher *matcher, void *matmul) {
  *(MlirOperation *)matmul = matcher->root;
  needFpMode(matcher, ElementF32, FpRelaxed);
  return hasAttribute(matcher->root, ATTENTION_ATTRIBUTE) &&
         inputRoundingOf(matcher->root) == RoundsNothing;
}

static void build(const void *matmul, Rewriter *rewriter) {
  (void)rewriter;
  setInputRounding(*(const MlirOperation *)matmul, RoundsToBfloat);
}

const Rule roundAttentionRule = {
    .name = "round-attention",
    .summary = "attention may take bf16 factors",
    .roots = TraitMatmul,
    .matchSize = sizeof(MlirOperation),
    .match = match,
    .build = build,
};
