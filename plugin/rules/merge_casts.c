// cast(cast(x))  ->  cast(x), or x if the type is x's own
// The first cast loses nothing, and TOSA has a direct cast that treats the values in the same way.
#include "plugin/rules/rule.h"

static bool isLossless(Element from, Element to) {
  if (from == ElementOther || to == ElementOther || to == ElementBool)
    return false;
  if (isFloat(from))
    return to == ElementF32;
  if (!isFloat(to))
    return elementBytes(to) >= elementBytes(from);
  return from == ElementI8 || (from == ElementI16 && to == ElementF32);
}

// An integer that has been a float would saturate where a direct cast wraps.
static bool castsDirectly(Element from, Element middle, Element to) {
  if (to == ElementOther || to == ElementI64 || isFloat(from) != isFloat(middle))
    return false;
  if (isFloat(from))
    return !isFloat(to) && to != ElementBool;
  return from != ElementBool || !isFloat(to);
}

static bool match(Matcher *matcher, void *outer) {
  MlirOperation inner = opProducer(matcher->root, 0);
  Tensor from, middle, to;
  *(MlirOperation *)outer = matcher->root;
  if (matcher->kind != OpCast || opKind(inner) != OpCast || !tensorOf(opOperand(inner, 0), &from) ||
      !tensorOf(opResult(inner), &middle) || !tensorOf(opResult(matcher->root), &to))
    return false;
  if (!isLossless(from.element, middle.element) || opFlag(inner, "input_unsigned") ||
      opFlag(matcher->root, "input_unsigned"))
    return refuse(matcher, "the first cast may round or wrap");
  return haveSameType(opOperand(inner, 0), opResult(matcher->root)) ||
         (from.element != to.element && castsDirectly(from.element, middle.element, to.element)) ||
         refuse(matcher, "no single cast does the same");
}

static void build(const void *data, Rewriter *rewriter) {
  MlirOperation outer = *(const MlirOperation *)data;
  MlirValue input = opOperand(opProducer(outer, 0), 0);
  if (haveSameType(input, opResult(outer)))
    replaceOp(rewriter, outer, input);
  else
    replaceOperand(rewriter, outer, 0, input);
}

const Rule mergeCastsRule = {
    .name = "merge-casts",
    .summary = "two casts cancelled or became one",
    .roots = TraitElementwise,
    .matchSize = sizeof(MlirOperation),
    .match = match,
    .build = build,
};
