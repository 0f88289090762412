// concat(a, concat(b, c))  ->  concat(a, b, c)
// The axes agree, the inner concat has no other user, and TOSA's limit on operands is kept.
#include "plugin/rules/rule.h"

enum { MaxOperands = 64 }; // at TOSA's level 8K

typedef struct {
  MlirOperation outer;
  MlirValue operands[MaxOperands];
  int count;
} Merge;

static bool match(Matcher *matcher, void *data) {
  Merge *merge = data;
  MlirOperation outer = merge->outer = matcher->root;
  int total = opOperandCount(outer);
  bool merged = false;
  for (int i = 0; total <= MaxOperands && i < opOperandCount(outer); i++) {
    MlirOperation inner = opProducer(outer, i);
    if (opKind(inner) != OpConcat || opInteger(inner, "axis") != opInteger(outer, "axis") ||
        !hasOneUse(opResult(inner)) || total - 1 + opOperandCount(inner) > MaxOperands) {
      merge->operands[merge->count++] = opOperand(outer, i);
      continue;
    }
    merged = true;
    total += opOperandCount(inner) - 1;
    for (int j = 0; j < opOperandCount(inner); j++)
      merge->operands[merge->count++] = opOperand(inner, j);
  }
  return merged;
}

static void build(const void *data, Rewriter *rewriter) {
  const Merge *merge = data;
  Attribute axis = {"axis", opAttribute(merge->outer, "axis")};
  replaceOp(rewriter, merge->outer,
            createOp(rewriter, OpConcat, opResultType(merge->outer), merge->operands, merge->count,
                     &axis, 1));
}

const Rule mergeConcatsRule = {
    .name = "merge-concats",
    .summary = "nested concats became one",
    .roots = TraitConcat,
    .matchSize = sizeof(Merge),
    .match = match,
    .build = build,
};
