#include "plugin/rules/common/evaluation.h"

#include "plugin/rules/common/growth.h"

bool readOperands(Matcher *matcher, Evaluation *evaluation, bool numeric) {
  MlirOperation op = evaluation->op = matcher->root;
  int count = evaluation->operandCount = dataOperandCount(op);
  for (int i = 0; i < count; i++)
    if (!opHasTrait(opProducer(op, i), TraitConstant))
      return false;
  evaluation->operands = ARENA_NEW(matcher->scratch, Constant, count);
  evaluation->allSplats = true;
  for (int i = 0; i < count; i++) {
    Constant *operand = &evaluation->operands[i];
    if (!storedConstantOf(opOperand(op, i), operand))
      return refuse(matcher, "a constant is elided, too short or quantized");
    if (numeric && operand->tensor.element == ElementOther)
      return refuse(matcher, "there is no arithmetic for this element type");
    evaluation->allSplats &= operand->splat;
  }
  if (!tensorOf(opResult(op), &evaluation->tensor) || elementCount(&evaluation->tensor.shape) <= 0)
    return refuse(matcher, "the result's shape is not static, as a constant's must be");
  if (numeric ? evaluation->tensor.element == ElementOther
              : !mlirTypeEqual(evaluation->tensor.elementType,
                               evaluation->operands[0].tensor.elementType))
    return refuse(matcher, "there is no arithmetic for this element type");
  return true;
}

bool resultFits(Matcher *matcher, const Evaluation *evaluation, bool splat) {
  Replaced replaced = {0};
  for (int i = 0; i < evaluation->operandCount; i++)
    addReplaced(&replaced, opOperand(evaluation->op, i));
  double elements = splat ? 1 : (double)elementCount(&evaluation->tensor.shape);
  return growthAllowed(matcher, &replaced, elements * storedBytes(&evaluation->tensor)) ||
         refuse(matcher, "the result would exceed max-constant-growth");
}

bool allocateResult(Matcher *matcher, Evaluation *evaluation, bool splat) {
  if (!resultFits(matcher, evaluation, splat))
    return false;
  evaluation->result = elementsCreate(matcher->scratch, &evaluation->tensor, splat);
  return true;
}

bool refuseUnpredictable(Matcher *matcher) {
  return refuse(matcher, "TOSA does not define the result for these values");
}

void buildEvaluation(const void *evaluation, Rewriter *rewriter) {
  const Evaluation *done = evaluation;
  replaceOp(rewriter, done->op,
            done->sharesBytes
                ? createReshapedConstant(rewriter, opOperand(done->op, 0), &done->tensor)
                : createConstant(rewriter, &done->result));
}
