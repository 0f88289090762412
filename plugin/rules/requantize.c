// quantize(dequantize(x))  ->  rescale(x), or x if the two cancel
// x is i8, or sums in i32 with a bias. A clamp and ops that move elements may stand between.
// A rescale rounds halves up and a cast to even, so halves must be rare.
#include "plugin/rules/common/conversion.h"
#include "plugin/rules/rule.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

// The share of the results that may move by one step, for each of two causes: halves, and the
// rounding of the bias to a whole number.
static const double mostTipped = 0x1p-10;

typedef struct {
  MlirOperation cast;
  Conversion from;
  int64_t channels, inputZero, outputZero;
  double *biases; // in units of the source
  bool cancels;
} Fold;

// Each result begins at some real input. Where that is a whole number, it is a half.
static double shareOfHalves(double scale, double offset) {
  int halves = 0;
  for (int step = INT8_MIN; step < INT8_MAX; step++) {
    double input = (step + 0.5 - offset) / scale;
    halves += fabs(input - nearbyint(input)) * scale <= 0x1p-17;
  }
  return halves * fmin(scale, 1) / UINT8_MAX;
}

static bool findBiases(Matcher *matcher, Fold *fold) {
  const Conversion *from = &fold->from;
  bool bytes = from->element == ElementI8;
  fold->biases = ARENA_NEW(matcher->scratch, double, fold->channels);
  for (int64_t i = 0; i < fold->channels; i++) {
    double scale = channelAt(&from->scale, i);
    double offset = channelAt(&from->offset, i) + from->zero - (double)fold->outputZero;
    if (!(scale >= 0x1p-31 && scale < (bytes ? 0x1p16 : 0.5)))
      return refuse(matcher, "a scale is beyond those of tosa.rescale");
    double bias = fold->biases[i] = nearbyint(offset / scale);
    if (!(fabs(offset - (bias * scale)) <= mostTipped && fabs(bias) < 0x1p30) ||
        (bytes && (bias != fold->biases[0] || !fitsElement(ElementI8, -bias))))
      return refuse(matcher, "the offset is no whole number of the input's steps");
    if (shareOfHalves(scale, offset + (double)fold->outputZero) > mostTipped / 4)
      return refuse(matcher, "halves would be common, and tosa.rescale rounds them another way");
  }
  fold->inputZero = bytes ? -(int64_t)fold->biases[0] : 0;
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Fold *fold = data;
  Conversion *from = &fold->from;
  Tensor result, input;
  fold->cast = matcher->root;
  if (matcher->kind != OpCast || !tensorOf(opResult(fold->cast), &result) ||
      result.element != ElementI8 || !tensorOf(opOperand(fold->cast, 0), &input) ||
      !conversionTo(matcher->scratch, opOperand(fold->cast, 0), from) || from->pads)
    return false;
  // A cast from an integer wraps around.
  if (input.element != ElementF32 &&
      (!from->rounded || from->low < INT8_MIN || from->high > INT8_MAX))
    return false;
  from->low = fmin(fmax(nearbyint(from->low), INT8_MIN), INT8_MAX);
  from->high = fmin(fmax(nearbyint(from->high), INT8_MIN), INT8_MAX);
  needFpMode(matcher, ElementF32, FpRelaxed);
  const Channels *varying = from->scale.count > 1 ? &from->scale : &from->offset;
  fold->channels = varying->count;
  if (fold->channels > 1 &&
      axisInSource(from, varying->axis) != sketchTensor(from->source).shape.rank - 1)
    return refuse(matcher, "the scale varies along another axis than the last");
  if (from->element == ElementI32 && from->shared)
    return refuse(matcher, "the floats have other users");
  double zero =
      from->zero + (from->rounded || from->offset.count > 1 ? 0 : channelAt(&from->offset, 0));
  fold->outputZero = zero == floor(zero) && fitsElement(ElementI8, zero) ? (int64_t)zero : 0;
  fold->cancels =
      from->element == ElementI8 && fold->channels == 1 &&
      fabs(channelAt(&from->scale, 0) - 1) + fabs(channelAt(&from->offset, 0) + from->zero) < 1e-4;
  return fold->cancels || findBiases(matcher, fold);
}

static MlirValue addBiases(const Fold *fold, Rewriter *rewriter) {
  Tensor row = sketchTensor(fold->from.source);
  for (int axis = 0; axis < row.shape.rank; axis++)
    row.shape.sizes[axis] = axis == row.shape.rank - 1 ? fold->channels : 1;
  Elements biases = elementsCreate(rewriter->scratch, &row, false);
  bool any = false;
  for (int64_t i = 0; i < fold->channels; i++) {
    elementsSetReal(&biases, i, fold->biases[i]);
    any |= fold->biases[i] != 0;
  }
  if (!any || fold->from.element == ElementI8)
    return fold->from.source;
  MlirValue operands[] = {fold->from.source, createConstant(rewriter, &biases)};
  return createOp(rewriter, OpAdd, mlirValueGetType(operands[0]), operands, 2, NULL, 0);
}

static MlirValue buildRescale(const Fold *fold, Rewriter *rewriter) {
  const Channels *scale = &fold->from.scale;
  Tensor list = {.shape = {1, {scale->count}}};
  Tensor words = retyped(rewriter, list, ElementI32), bytes = retyped(rewriter, list, ElementI8);
  Elements multipliers = elementsCreate(rewriter->scratch, &words, false);
  Elements shifts = elementsCreate(rewriter->scratch, &bytes, false);
  for (int64_t i = 0; i < scale->count; i++) {
    int exponent = 0;
    double multiplier = nearbyint(ldexp(frexp(channelAt(scale, i), &exponent), 31));
    elementsSetReal(&multipliers, i, fmin(multiplier, INT32_MAX));
    elementsSetInteger(&shifts, i, 31 - exponent);
  }
  MlirValue operands[5] = {addBiases(fold, rewriter)};
  operands[1] = createConstant(rewriter, &multipliers);
  operands[2] = createConstant(rewriter, &shifts);
  operands[3] = createScalar(rewriter, fold->from.element, (double)fold->inputZero);
  operands[4] = createScalar(rewriter, ElementI8, (double)fold->outputZero);
  MlirContext context = rewriter->at.context;
  Attribute attributes[] = {
      {"scale32", mlirBoolAttrGet(context, true)},
      {"rounding_mode",
       mlirAttributeParseGet(context, stringRef("#tosa.rounding_mode<SINGLE_ROUND>"))},
      {"per_channel", mlirBoolAttrGet(context, scale->count > 1)},
      {"input_unsigned", mlirBoolAttrGet(context, false)},
      {"output_unsigned", mlirBoolAttrGet(context, false)}};
  return createOp(rewriter, OpRescale,
                  withElement(mlirValueGetType(operands[0]), bytes.elementType), operands,
                  COUNT_OF(operands), attributes, COUNT_OF(attributes));
}

static void build(const void *data, Rewriter *rewriter) {
  const Fold *fold = data;
  const Conversion *from = &fold->from;
  MlirValue bytes = fold->cancels ? from->source : buildRescale(fold, rewriter);
  if (from->low > INT8_MIN || from->high < INT8_MAX)
    bytes = createClamp(rewriter, bytes, &(Clamp){.min = from->low, .max = from->high},
                        mlirValueGetType(bytes));
  replaceOp(rewriter, fold->cast, buildMoves(rewriter, from, bytes));
}

const Rule requantizeRule = {
    .name = "requantize",
    .summary = "integers went to another scale without floats",
    .roots = TraitElementwise,
    .matchSize = sizeof(Fold),
    .match = match,
    .build = build,
};
