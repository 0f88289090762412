// pad(pad(x, a, v), b, v)  ->  pad(x, a + b, v)
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation inner, outer;
  int64_t amounts[2 * MaxRank];
  int count;
} Merge;

static bool match(Matcher *matcher, void *data) {
  Merge *merge = data;
  int64_t inner[2 * MaxRank];
  merge->outer = matcher->root;
  merge->inner = opProducer(merge->outer, 0);
  if (matcher->kind != OpPad || opKind(merge->inner) != OpPad)
    return false;
  merge->count = shapeValues(opOperand(merge->outer, 1), merge->amounts, COUNT_OF(inner));
  if (merge->count < 0 ||
      shapeValues(opOperand(merge->inner, 1), inner, COUNT_OF(inner)) != merge->count)
    return false;
  if (!valuesIdentical(opOperand(merge->inner, 2), opOperand(merge->outer, 2)))
    return refuse(matcher, "the pad values are not known to be equal");
  for (int i = 0; i < merge->count; i++)
    if (inner[i] < 0 || merge->amounts[i] < 0 ||
        __builtin_add_overflow(inner[i], merge->amounts[i], &merge->amounts[i]))
      return refuse(matcher, "an amount is negative or too large");
  return true;
}

static void describe(const void *data, Sketch *sketch) {
  const Merge *merge = data;
  sketchChanges(sketch, merge->outer)->operands[0] = sketchTensor(opOperand(merge->inner, 0));
  if (hasOneUse(opResult(merge->inner)))
    sketchRemoves(sketch, merge->inner);
}

static void build(const void *data, Rewriter *rewriter) {
  const Merge *merge = data;
  replaceOperand(rewriter, merge->outer, 1, createShape(rewriter, merge->amounts, merge->count));
  replaceOperand(rewriter, merge->outer, 0, opOperand(merge->inner, 0));
  markAbsorbing(rewriter, merge->outer);
}

const Rule mergePadsRule = {
    .name = "merge-pads",
    .summary = "two pads became one",
    .roots = TraitMovement,
    .matchSize = sizeof(Merge),
    .match = match,
    .describe = describe,
    .build = build,
};
