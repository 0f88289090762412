// rescale(rescales(a) + rescales(b))  ->  saturate((a * m + b * n + c) >> k), and so for a sub
// a, b and the result are i8, as in TFLite's quantized add. The rule looks for m, n and c that give
// the same result for all 65,536 pairs of bytes, so it is exact.
#include "plugin/rules/common/scalar.h"
#include "plugin/rules/rule.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <stdlib.h>

enum { Bytes = 256, MostRescales = 3, LongestShift = 24, ShortestShift = 18 };
enum { Multiplier = 1, Shift, InputZero, OutputZero, RescaleOperands };

typedef struct {
  int64_t numbers[RescaleOperands];
  bool scale32, doubleRound;
  Element result;
} Rescale;

typedef struct {
  MlirValue bytes;
  int64_t values[Bytes], factor;
} Term;

typedef struct {
  MlirOperation root, sum;
  Term terms[2];
  int64_t offset, shift;
} Fold;

static bool rescaleOf(MlirOperation op, Rescale *r) {
  if (opKind(op) != OpRescale || opFlag(op, "input_unsigned") || opFlag(op, "output_unsigned") ||
      opEnumIs(op, "rounding_mode", "INEXACT_ROUND"))
    return false;
  for (int i = Multiplier; i < RescaleOperands; i++) {
    Constant constant;
    if (!constantOf(opOperand(op, i), &constant) || constant.count != 1)
      return false;
    r->numbers[i] = constantInteger(&constant, 0);
  }
  r->scale32 = opFlag(op, "scale32");
  r->doubleRound = opEnumIs(op, "rounding_mode", "DOUBLE_ROUND");
  r->result = sketchTensor(opResult(op)).element;
  Shape from = sketchTensor(opOperand(op, 0)).shape, to = sketchTensor(opResult(op)).shape;
  return (r->result == ElementI8 || r->result == ElementI32) && to.rank >= 0 &&
         shapesEqual(&from, &to);
}

static bool apply(const Rescale *r, int64_t *value) {
  if (!applyScale(*value - r->numbers[InputZero], r->numbers[Multiplier], r->numbers[Shift],
                  r->scale32, r->doubleRound, value))
    return false;
  *value = larger((int64_t)lowestValue(r->result),
                  smaller(*value + r->numbers[OutputZero], (int64_t)highestValue(r->result)));
  return true;
}

static bool readTerm(MlirValue value, int sign, Term *term) {
  Rescale steps[MostRescales];
  int count = 0;
  for (; sketchTensor(value).element != ElementI8; value = opOperand(definingOp(value), 0)) {
    if (count == MostRescales || !hasOneUse(value) || !rescaleOf(definingOp(value), &steps[count]))
      return false;
    count++;
  }
  term->bytes = value;
  for (int i = 0; i < Bytes; i++) {
    term->values[i] = INT8_MIN + i;
    for (int step = count - 1; step >= 0; step--)
      if (!apply(&steps[step], &term->values[i]))
        return false;
    term->values[i] *= sign;
  }
  return true;
}

// Each pair of bytes bounds the offset. Nothing may overflow on the way.
static bool findOffset(Fold *fold, const int8_t *results) {
  int64_t m = fold->terms[0].factor, n = fold->terms[1].factor, step = INT64_C(1) << fold->shift;
  int64_t room = INT32_MAX - (-INT8_MIN * (llabs(m) + llabs(n))), low = -room, high = room;
  for (int i = 0; i < Bytes * Bytes && low <= high; i++) {
    int64_t rest =
        (results[i] * step) - ((INT8_MIN + (i / Bytes)) * m) - ((INT8_MIN + (i % Bytes)) * n);
    low = results[i] > INT8_MIN ? larger(low, rest) : low;
    high = results[i] < INT8_MAX ? smaller(high, rest + step - 1) : high;
  }
  fold->offset = low;
  return low <= high;
}

static bool findLine(Fold *fold, double scale, const int8_t *results) {
  for (fold->shift = LongestShift; fold->shift >= ShortestShift; fold->shift--) {
    for (int neighbour = 0; neighbour < 4; neighbour++) {
      for (int i = 0; i < 2; i++) {
        Term *term = &fold->terms[i];
        double slope = (double)(term->values[Bytes - 1] - term->values[0]) / (Bytes - 1) * scale;
        double factor = fmax(INT32_MIN, fmin(ldexp(slope, (int)fold->shift), INT32_MAX));
        term->factor = (int64_t)floor(factor) + ((neighbour >> i) & 1);
      }
      if (findOffset(fold, results))
        return true;
    }
  }
  return false;
}

static bool match(Matcher *matcher, void *data) {
  Fold *fold = data;
  Rescale last;
  fold->root = matcher->root;
  fold->sum = opProducer(fold->root, 0);
  OpKind kind = opKind(fold->sum);
  if ((kind != OpAdd && kind != OpSub) || !rescaleOf(fold->root, &last) ||
      last.result != ElementI8 || !hasOneUse(opResult(fold->sum)) ||
      sketchTensor(opResult(fold->sum)).element != ElementI32 ||
      !readTerm(opOperand(fold->sum, 0), 1, &fold->terms[0]) ||
      !readTerm(opOperand(fold->sum, 1), kind == OpAdd ? 1 : -1, &fold->terms[1]))
    return false;
  int8_t *results = ARENA_NEW(matcher->scratch, int8_t, (int64_t)Bytes *Bytes);
  for (int i = 0; i < Bytes * Bytes; i++) {
    int64_t value = fold->terms[0].values[i / Bytes] + fold->terms[1].values[i % Bytes];
    if (!fitsElement(ElementI32, (double)value) || !apply(&last, &value))
      return refuse(matcher, "some bytes give a result that TOSA leaves open");
    results[i] = (int8_t)value;
  }
  double scale = ldexp((double)last.numbers[Multiplier], -(int)last.numbers[Shift]);
  return findLine(fold, scale, results) ||
         refuse(matcher, "no shorter formula gives the same bits");
}

static MlirValue number(const Fold *fold, Rewriter *rewriter, int64_t value) {
  Tensor one = sketchTensor(opResult(fold->sum));
  for (int axis = 0; axis < one.shape.rank; axis++)
    one.shape.sizes[axis] = 1;
  return createSplat(rewriter, &one, (double)value);
}

static void build(const void *data, Rewriter *rewriter) {
  const Fold *fold = data;
  MlirType type = opResultType(fold->sum);
  MlirValue x[RescaleOperands];
  for (int i = 0; i < 2; i++) {
    MlirValue wide = createCast(rewriter, fold->terms[i].bytes, ElementI32);
    x[i] = createMul(rewriter, wide, number(fold, rewriter, fold->terms[i].factor),
                     mlirValueGetType(wide));
  }
  x[0] = createOp(rewriter, OpAdd, type, x, 2, NULL, 0);
  x[1] = number(fold, rewriter, fold->offset);
  x[0] = createOp(rewriter, OpAdd, type, x, 2, NULL, 0);
  x[1] = number(fold, rewriter, fold->shift);
  Attribute truncating = {"round", mlirBoolAttrGet(rewriter->at.context, false)};
  x[0] = createOp(rewriter, OpArithmeticRightShift, type, x, 2, &truncating, 1);
  // A rescale by one saturates.
  bool scale32 = opFlag(fold->root, "scale32");
  x[Multiplier] =
      createScalar(rewriter, scale32 ? ElementI32 : ElementI16, scale32 ? 0x1p30 : 0x1p14);
  x[Shift] = createScalar(rewriter, ElementI8, scale32 ? 30 : 14);
  x[InputZero] = createScalar(rewriter, ElementI32, 0);
  x[OutputZero] = createScalar(rewriter, ElementI8, 0);
  replaceOp(rewriter, fold->root,
            createCopy(rewriter, fold->root, opResultType(fold->root), x, RescaleOperands));
}

const Rule byteSumRule = {
    .name = "byte-sum",
    .summary = "two products and a shift give the bits of the rescales",
    .roots = TraitElementwise,
    .matchSize = sizeof(Fold),
    .match = match,
    .build = build,
};
