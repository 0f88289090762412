#include "plugin/rules/common/evaluation.h"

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

bool allocateResult(Matcher *matcher, Evaluation *evaluation, bool splat) {
  double before = 0;
  for (int i = 0; i < evaluation->operandCount; i++) {
    bool repeated = i > 0 && evaluation->operands[i].data == evaluation->operands[i - 1].data;
    before += repeated ? 0 : (double)constantBytes(&evaluation->operands[i]);
  }
  double elements = splat ? 1 : (double)elementCount(&evaluation->tensor.shape);
  if (!growthAllowed(matcher, before, elements * storedBytes(&evaluation->tensor)))
    return refuse(matcher, "the result would exceed max-constant-growth");
  evaluation->result = elementsCreate(matcher->scratch, &evaluation->tensor, splat);
  return true;
}

bool refuseUnpredictable(Matcher *matcher) {
  return refuse(matcher, "TOSA does not define the result for these values");
}

void buildEvaluation(const void *evaluation, Rewriter *rewriter) {
  const Evaluation *done = evaluation;
  replaceOp(rewriter, done->op, createConstant(rewriter, &done->result));
}
