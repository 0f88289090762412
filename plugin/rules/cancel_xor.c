// (x ^ c) ^ c  ->  x, for a single number c
// Importers flip the sign bit to go from unsigned bytes to signed ones, and back.
#include "plugin/rules/common/forward.h"
#include "plugin/rules/rule.h"

static bool flippedBits(MlirOperation op, int64_t *bits) {
  Constant constant;
  if (opKind(op) != OpBitwiseXor || !constantOf(opOperand(op, 1), &constant) || constant.count != 1)
    return false;
  *bits = constantInteger(&constant, 0);
  return true;
}

static bool match(Matcher *matcher, void *forward) {
  int64_t first = 0, second = 0;
  return flippedBits(matcher->root, &second) && flippedBits(opProducer(matcher->root, 0), &first) &&
         first == second && forwardTo(matcher, forward, opOperand(opProducer(matcher->root, 0), 0));
}

const Rule cancelXorRule = {
    .name = "cancel-xor",
    .summary = "the same bits were flipped twice",
    .roots = TraitElementwise,
    .matchSize = sizeof(Forward),
    .match = match,
    .build = buildForward,
};
