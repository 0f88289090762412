#include "plugin/rules/common/forward.h"

bool forwardTo(Matcher *matcher, Forward *forward, MlirValue value) {
  *forward = (Forward){matcher->root, value};
  return haveSameType(value, opResult(matcher->root)) ||
         refuse(matcher, "the result's type is not the operand's");
}

void buildForward(const void *forward, Rewriter *rewriter) {
  const Forward *found = forward;
  replaceOp(rewriter, found->op, found->value);
}
