// a = op(x); b = op(x)  ->  a for both
// Constant operands need only have equal values. Anchors are left alone: two that are equal are
// a clone that is about to absorb something, or could.
#include "plugin/ir/anchor.h"
#include "plugin/rules/common/forward.h"
#include "plugin/rules/common/twins.h"
#include "plugin/rules/rule.h"

// Bounds the search among the users of one value, to keep the pass linear.
enum { MaxSiblings = 64 };

static bool computeTheSame(MlirOperation a, MlirOperation b) {
  if (mlirOperationEqual(a, b) || opKind(a) != opKind(b) || !inSameBlock(a, b) ||
      !haveSameType(opResult(a), opResult(b)) || opOperandCount(a) != opOperandCount(b))
    return false;
  for (int i = 0; i < opOperandCount(a); i++)
    if (!valuesIdentical(opOperand(a, i), opOperand(b, i)))
      return false;
  return areSameOperation(a, b);
}

static bool match(Matcher *matcher, void *forward) {
  MlirOperation op = matcher->root;
  if (isAnchor(op))
    return false;
  int operand = 0, seen = 0;
  while (operand + 1 < dataOperandCount(op) && opHasTrait(opProducer(op, operand), TraitConstant))
    operand++;
  FOR_EACH_USE(use, opOperand(op, operand)) {
    MlirOperation sibling = mlirOpOperandGetOwner(use);
    if (computeTheSame(sibling, op) && mlirOperationIsBeforeInBlock(sibling, op))
      return forwardTo(matcher, forward, opResult(sibling));
    if (++seen == MaxSiblings)
      break;
  }
  return false;
}

const Rule mergeDuplicatesRule = {
    .name = "merge-duplicates",
    .summary = "an earlier op computes the same value",
    .roots = TraitAnyComputation,
    .matchSize = sizeof(Forward),
    .match = match,
    .build = buildForward,
};
