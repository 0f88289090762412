// What the rules that evaluate an op on constants share. Their `match` computes the result.
#ifndef TENSORMORPH_RULES_COMMON_EVALUATION_H
#define TENSORMORPH_RULES_COMMON_EVALUATION_H

#include "plugin/rules/common/matcher.h"

typedef struct {
  MlirOperation op;
  Constant *operands; // the data operands
  int operandCount;
  bool allSplats;
  Tensor tensor; // of the result
  Elements result;
  bool sharesBytes; // with the first operand, in place of `result`
} Evaluation;

// False unless all data operands are constants; refuses those that cannot be read.
// With `numeric`, they and the result must have elements that we can compute with.
bool readOperands(Matcher *matcher, Evaluation *evaluation, bool numeric);

// These refuse a result beyond max-constant-growth.
bool resultFits(Matcher *matcher, const Evaluation *evaluation, bool splat);
bool allocateResult(Matcher *matcher, Evaluation *evaluation, bool splat);

bool refuseUnpredictable(Matcher *matcher);

void buildEvaluation(const void *evaluation, Rewriter *rewriter);

#endif
