// op(constants)  ->  constant, for elementwise ops, casts, rescales and tables
// Where TOSA leaves a result unpredictable, as for an overflow or a division by zero, the op stays.
// A function that back ends only approximate needs fp-mode=relaxed unless its value is exact.
#include "plugin/ir/function.h"
#include "plugin/ir/rounding.h"
#include "plugin/rules/common/affine.h"
#include "plugin/rules/common/evaluation.h"
#include "plugin/rules/common/scalar.h"
#include "plugin/rules/rule.h"

#include <math.h>

enum { MaxOperands = 5 };

typedef struct {
  Matcher *matcher;
  const Elements *result;
  Constant operands[MaxOperands]; // the data, then the others
  Element from, to;
  Clamp clamp;
  int parameter;
  bool ignoreNan, scale32, doubleRound, perChannel, inputUnsigned, outputUnsigned;
} Evaluator;

static bool readSettings(Evaluator *evaluator, MlirOperation op, OpKind kind) {
  for (int i = 0; i < opOperandCount(op); i++)
    if (!constantOf(opOperand(op, i), &evaluator->operands[i]))
      return false;
  evaluator->from = evaluator->operands[0].tensor.element;
  if (kind == OpMul)
    evaluator->parameter = (int)constantInteger(&evaluator->operands[2], 0);
  if (kind == OpArithmeticRightShift)
    evaluator->parameter = opFlag(op, "round");
  if (kind == OpMaximum || kind == OpMinimum)
    evaluator->ignoreNan = opEnumIs(op, "nan_mode", "IGNORE");
  if (kind == OpRescale) {
    evaluator->scale32 = opFlag(op, "scale32");
    evaluator->perChannel = opFlag(op, "per_channel");
    evaluator->inputUnsigned = opFlag(op, "input_unsigned");
    evaluator->outputUnsigned = opFlag(op, "output_unsigned");
    evaluator->doubleRound = opEnumIs(op, "rounding_mode", "DOUBLE_ROUND");
    return !opEnumIs(op, "rounding_mode", "INEXACT_ROUND") && evaluator->from != ElementI64 &&
           evaluator->to != ElementI64;
  }
  if (kind == OpCast)
    return !opFlag(op, "input_unsigned");
  return kind != OpClamp || clampOf(op, &evaluator->clamp);
}

static int64_t saturate(int64_t value, double lowest, double highest) {
  return (int64_t)fmin(fmax((double)value, lowest), highest);
}

static bool castElement(const Evaluator *evaluator, int64_t index, int64_t position) {
  const Constant *input = evaluator->operands;
  Element to = evaluator->to;
  double value = constantReal(input, index);
  if (to == ElementBool) {
    elementsSetInteger(evaluator->result, position, value != 0);
  } else if (isFloat(to)) {
    elementsSetReal(evaluator->result, position, value);
    return evaluator->from != ElementI64 || fabs(value) < 0x1p53;
  } else if (isFloat(evaluator->from)) {
    if (isnan(value) || (to == ElementI64 && value > highestValue(to)))
      return false;
    elementsSetReal(evaluator->result, position,
                    fmin(fmax(nearbyint(value), lowestValue(to)), highestValue(to)));
  } else {
    elementsSetInteger(evaluator->result, position, constantInteger(input, index));
  }
  return true;
}

static int64_t extended(const Constant *constant, int64_t index, bool isUnsigned) {
  int64_t value = constantInteger(constant, index);
  return isUnsigned && value < 0 ? value - (2 * (int64_t)lowestValue(constant->tensor.element))
                                 : value;
}

static bool rescaleElement(const Evaluator *evaluator, int64_t index, int64_t *result) {
  const Constant *operands = evaluator->operands;
  int64_t channel = evaluator->perChannel ? index % operands[1].count : 0;
  int64_t value = extended(&operands[0], index, evaluator->inputUnsigned) -
                  extended(&operands[3], 0, evaluator->inputUnsigned);
  if (channel >= operands[2].count ||
      !applyScale(value, constantInteger(&operands[1], channel),
                  constantInteger(&operands[2], channel), evaluator->scale32,
                  evaluator->doubleRound, result))
    return false;
  double lowest = lowestValue(evaluator->to), lift = evaluator->outputUnsigned ? -lowest : 0;
  *result = saturate(*result + extended(&operands[4], 0, evaluator->outputUnsigned), lowest + lift,
                     highestValue(evaluator->to) + lift);
  return true;
}

static bool lookUp(const Evaluator *evaluator, int64_t value, int64_t *result) {
  const Constant *table = &evaluator->operands[1];
  if (evaluator->from == ElementI8 && table->count == 256) {
    *result = constantInteger(table, value + 128);
    return true;
  }
  if (evaluator->from != ElementI16 || table->count != 513)
    return false;
  int64_t base = constantInteger(table, (value + 32768) >> 7);
  int64_t slope = constantInteger(table, ((value + 32768) >> 7) + 1) - base;
  *result = (base * 128) + (slope * (value & 127));
  return fitsElement(ElementI16, (double)slope);
}

static bool negateElement(const Evaluator *evaluator, int64_t value, int64_t *result) {
  Element to = evaluator->to;
  if (to == ElementI64 || to == ElementI32)
    return evaluateInteger(OpSub, 0, value, 8 * elementBytes(to), 0, result);
  *result = saturate(constantInteger(&evaluator->operands[1], 0) - value +
                         constantInteger(&evaluator->operands[2], 0),
                     lowestValue(to), highestValue(to));
  return true;
}

static bool integerElement(const Evaluator *evaluator, const int64_t *indices, int64_t *result) {
  OpKind kind = evaluator->matcher->kind;
  int64_t a = constantInteger(&evaluator->operands[0], indices[0]);
  if (kind == OpRescale)
    return rescaleElement(evaluator, indices[0], result);
  if (kind == OpTable)
    return lookUp(evaluator, a, result);
  if (kind == OpNegate)
    return negateElement(evaluator, a, result);
  int64_t b =
      evaluator->operands[1].data ? constantInteger(&evaluator->operands[1], indices[1]) : 0;
  if (!evaluateInteger(kind, a, b, 8 * elementBytes(evaluator->from), evaluator->parameter, result))
    return false;
  *result &= evaluator->to == ElementBool ? 1 : -1;
  return true;
}

static bool realElement(const Evaluator *evaluator, const int64_t *indices, double *result) {
  OpKind kind = evaluator->matcher->kind;
  double a = constantReal(&evaluator->operands[0], indices[0]);
  double b = evaluator->operands[1].data ? constantReal(&evaluator->operands[1], indices[1]) : 0;
  if (kind == OpClamp)
    *result = applyClamp(&evaluator->clamp, a);
  else if (!evaluateReal(kind, a, b, evaluator->ignoreNan, result))
    return false;
  bool inexact =
      isApproximated(kind) && !isnan(*result) && roundToElement(evaluator->to, *result) != *result;
  // Back ends differ in which of two zeros is the larger.
  bool zerosTie =
      (opKindTraits(kind) & TraitBound) && a == 0 && *result == 0 && (signbit(a) || signbit(b));
  if (inexact || zerosTie)
    needFpMode(evaluator->matcher, evaluator->from, FpRelaxed);
  return true;
}

static bool evaluateElement(const Evaluator *evaluator, const int64_t *indices, int64_t position) {
  OpKind kind = evaluator->matcher->kind;
  if (kind == OpCast)
    return castElement(evaluator, indices[0], position);
  if (kind == OpSelect) {
    int chosen = constantInteger(&evaluator->operands[0], indices[0]) ? 1 : 2;
    elementsSetInteger(evaluator->result, position, // for a float, its bits
                       constantInteger(&evaluator->operands[chosen], indices[chosen]));
    return true;
  }
  double real = 0;
  int64_t integer = 0;
  if (isFloat(evaluator->from) || kind == OpClamp) {
    if (!realElement(evaluator, indices, &real))
      return false;
    elementsSetReal(evaluator->result, position, real);
  } else {
    if (!integerElement(evaluator, indices, &integer))
      return false;
    elementsSetInteger(evaluator->result, position, integer);
  }
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Evaluation *evaluation = data;
  if (hasAttribute(matcher->root, NARROW_ATTRIBUTE) || !readOperands(matcher, evaluation, true))
    return false;
  Evaluator evaluator = {
      .matcher = matcher, .result = &evaluation->result, .to = evaluation->tensor.element};
  if (!readSettings(&evaluator, matcher->root, matcher->kind))
    return refuse(matcher, "a parameter is not constant or not supported");
  const Shape *shape = &evaluation->tensor.shape;
  Strides strides[MaxOperands];
  for (int i = 0; i < evaluation->operandCount; i++) {
    if (!broadcastKeeps(shape, &evaluation->operands[i].tensor.shape, NoAxis))
      return refuseUnpredictable(matcher);
    strides[i] = denseStrides(&evaluation->operands[i].tensor.shape);
  }
  if (!allocateResult(matcher, evaluation, evaluation->allSplats && !evaluator.perChannel))
    return false;
  for (int64_t position = 0; position < evaluation->result.count; position++) {
    int64_t indices[MaxOperands] = {0};
    for (int i = 0; i < evaluation->operandCount; i++) {
      const Constant *operand = &evaluation->operands[i];
      if (operand->count == evaluation->result.count)
        indices[i] = position;
      else if (!operand->splat)
        indices[i] = stridedIndex(&strides[i], shape, position);
    }
    if (!evaluateElement(&evaluator, indices, position))
      return refuseUnpredictable(matcher);
  }
  return true;
}

const Rule foldElementwiseRule = {
    .name = "fold-elementwise",
    .summary = "the op was evaluated on constants",
    .roots = TraitElementwise,
    .matchSize = sizeof(Evaluation),
    .match = match,
    .build = buildEvaluation,
};
