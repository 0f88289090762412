// op(constants)  ->  constant, for reductions, argmax and matmul
// Floats are accumulated in double and rounded once, which needs fp-mode=relaxed unless every
// partial result is exact. An integer overflow leaves the op as it is.
#include "plugin/rules/common/evaluation.h"
#include "plugin/rules/common/scalar.h"
#include "plugin/rules/rule.h"

#include <math.h>

// The elements that one fold may read: well under a second.
enum { MaxWork = 1 << 26 };

// The elements that make up one element of the result.
typedef struct {
  const Constant *constant;
  int64_t first, stride, length;
} Line;

static double realAt(const Line *line, int64_t i) {
  return constantReal(line->constant, line->first + (i * line->stride));
}

static int64_t integerAt(const Line *line, int64_t i) {
  return constantInteger(line->constant, line->first + (i * line->stride));
}

static bool findArgmax(const Line *line, bool ignoreNan, int64_t *best) {
  bool real = isFloat(line->constant->tensor.element);
  *best = 0;
  for (int64_t i = 0; i < line->length; i++) {
    if (real && isnan(realAt(line, i)) && !ignoreNan) {
      *best = i;
      return true;
    }
    if (real ? !isnan(realAt(line, i)) && !(realAt(line, i) <= realAt(line, *best))
             : integerAt(line, i) > integerAt(line, *best))
      *best = i;
  }
  return !real || realAt(line, *best) > -INFINITY; // else back ends disagree
}

static bool reduceLine(Matcher *matcher, const Line *line, bool ignoreNan, const Elements *result,
                       int64_t position) {
  Element element = line->constant->tensor.element;
  int64_t integer = integerAt(line, 0);
  bool defined = true;
  if (matcher->kind == OpArgmax) {
    defined = findArgmax(line, ignoreNan, &integer);
  } else if (isFloat(element)) {
    double real = matcher->kind == OpReduceSum ? 0 + realAt(line, 0) : realAt(line, 0);
    for (int64_t i = 1; defined && i < line->length; i++) {
      defined = evaluateReal(matcher->kind, real, realAt(line, i), ignoreNan, &real);
      if (roundToElement(element, real) != real || (real == 0 && !isApproximated(matcher->kind)))
        needFpMode(matcher, element, FpRelaxed);
    }
    elementsSetReal(result, position, real);
    return defined;
  } else {
    for (int64_t i = 1; defined && i < line->length; i++)
      defined = evaluateInteger(matcher->kind, integer, integerAt(line, i),
                                8 * elementBytes(element), 0, &integer);
  }
  elementsSetInteger(result, position, integer);
  return defined;
}

static bool foldReduction(Matcher *matcher, Evaluation *evaluation) {
  const Constant *input = evaluation->operands;
  const Shape *shape = &input->tensor.shape;
  int axis = (int)opInteger(evaluation->op, "axis");
  if (axis < 0 || axis >= shape->rank ||
      elementCount(&evaluation->tensor.shape) != input->count / shape->sizes[axis])
    return refuseUnpredictable(matcher);
  Line line = {input, 0, sizeOfAxes(shape, axis + 1, shape->rank), shape->sizes[axis]};
  if ((input->splat ? line.length : input->count) > MaxWork)
    return refuse(matcher, "evaluating it would take too long");
  if (!allocateResult(matcher, evaluation, input->splat))
    return false;
  bool ignoreNan = opEnumIs(evaluation->op, "nan_mode", "IGNORE");
  for (int64_t position = 0; position < evaluation->result.count; position++) {
    line.first = (position / line.stride * line.stride * line.length) + (position % line.stride);
    if (!reduceLine(matcher, &line, ignoreNan, &evaluation->result, position))
      return refuseUnpredictable(matcher);
  }
  return true;
}

// a [N, H, C] times b [N, C, W]. Sums of 8-bit products are exact in a double.
static bool foldMatmul(Matcher *matcher, Evaluation *evaluation) {
  const Constant *a = &evaluation->operands[0], *b = &evaluation->operands[1];
  const int64_t *sizes = a->tensor.shape.sizes;
  int64_t columns = b->tensor.shape.sizes[2];
  double zeroA = 0, zeroB = 0;
  Element element = evaluation->tensor.element;
  if (hasFusedActivation(evaluation->op) || !uniformValueOf(opOperand(evaluation->op, 2), &zeroA) ||
      !uniformValueOf(opOperand(evaluation->op, 3), &zeroB))
    return refuse(matcher, "the matmul is clamped or a zero point is not constant");
  if (!shapesEqual(&b->tensor.shape, &(Shape){3, {sizes[0], sizes[2], columns}}) ||
      !shapesEqual(&evaluation->tensor.shape, &(Shape){3, {sizes[0], sizes[1], columns}}))
    return refuseUnpredictable(matcher);
  if ((double)a->count * (double)columns > MaxWork)
    return refuse(matcher, "evaluating it would take too long");
  needFpMode(matcher, element, FpRelaxed);
  if (!allocateResult(matcher, evaluation, evaluation->allSplats))
    return false;
  for (int64_t position = 0; position < evaluation->result.count; position++) {
    int64_t row = position / columns;
    Line left = {a, row * sizes[2], 1, sizes[2]};
    Line right = {b, (row / sizes[1] * sizes[2] * columns) + (position % columns), columns,
                  sizes[2]};
    double sum = 0;
    for (int64_t i = 0; i < left.length; i++)
      sum += (realAt(&left, i) - zeroA) * (realAt(&right, i) - zeroB);
    if (!isFloat(element) && !fitsElement(element, sum))
      return refuseUnpredictable(matcher);
    elementsSetReal(&evaluation->result, position, sum);
  }
  return true;
}

static bool match(Matcher *matcher, void *evaluation) {
  return readOperands(matcher, evaluation, true) &&
         (matcher->kind == OpMatmul ? foldMatmul : foldReduction)(matcher, evaluation);
}

const Rule foldReductionRule = {
    .name = "fold-reduction",
    .summary = "the op was evaluated on constants",
    .roots = TraitReduction | TraitMatmul,
    .matchSize = sizeof(Evaluation),
    .match = match,
    .build = buildEvaluation,
};
