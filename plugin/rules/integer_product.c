// anchor(dequantize(x), dequantize(W), b)  ->  float(anchor(x, W)) * scales + b
// x and W are i8, and W is constant. x has one scale, W one or one for each output, and each has
// one zero point. Transposes, reshapes, slices, pads and max pools on the way are done on the
// bytes. Those of a matmul's input may be computed, as in dynamic quantization.
#include "plugin/ir/clamp.h"
#include "plugin/rules/common/conversion.h"
#include "plugin/rules/common/path.h"
#include "plugin/rules/rule.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

// So many products of differences of bytes fit 32 bits, and so many fit a float's 24.
enum { MostDepth = INT32_MAX / (UINT8_MAX * UINT8_MAX), MostDepthwiseTaps = 256 };

typedef struct {
  MlirOperation op;
  Tensor result;
  Conversion input, weights;
  MlirValue filters; // the weights' operand, or its input if it only splits the outputs in two axes
  int64_t inputZero, weightZero;
  Clamp clamp;                   // if the op has a fused one
  MlirValue liveScale, liveZero; // of the input, if they are computed
} Fold;

static bool isLinear(const Conversion *c) {
  return c->element == ElementI8 && !c->rounded && c->low == -INFINITY && c->high == INFINITY;
}

static int findOutputAxis(Fold *fold, OpKind kind, const Shape *weights) {
  MlirOperation reshape = definingOp(fold->filters);
  if (kind != OpDepthwiseConv2d)
    return kind == OpMatmul ? 2 : 0;
  if (weights->sizes[2] == 1 || weights->sizes[3] == 1)
    return weights->sizes[3] == 1 ? 2 : 3;
  Shape before =
      opKind(reshape) == OpReshape ? sketchTensor(opOperand(reshape, 0)).shape : (Shape){0};
  if (before.rank < 1 || before.sizes[before.rank - 1] != weights->sizes[2] * weights->sizes[3])
    return NoAxis;
  fold->filters = opOperand(reshape, 0);
  return before.rank - 1;
}

// The op's second operand, if it is of that kind and the operand one number that is computed.
static MlirValue liveNumber(MlirOperation op, OpKind kind) {
  if (opKind(op) != kind || opHasTrait(opProducer(op, 1), TraitConstant) ||
      !haveSameType(opOperand(op, 0), opResult(op)))
    return (MlirValue){NULL};
  Shape shape = sketchTensor(opOperand(op, 1)).shape;
  return shape.rank >= 0 && elementCount(&shape) == 1 ? opOperand(op, 1) : (MlirValue){NULL};
}

// Looks through reshape(float(integers - zero) * scale).
static MlirValue beforeLiveSteps(Fold *fold) {
  MlirValue input = opOperand(fold->op, 0), value = input;
  Shape shape = sketchTensor(input).shape;
  while (opKind(definingOp(value)) == OpReshape)
    value = opOperand(definingOp(value), 0);
  if (opKind(fold->op) != OpMatmul || shape.rank != 3 || dynamicAxisCount(&shape) > 1)
    return input;
  fold->liveScale = liveNumber(definingOp(value), OpMul);
  if (mlirValueIsNull(fold->liveScale))
    return input;
  MlirOperation cast = opProducer(definingOp(value), 0);
  if (opKind(cast) == OpCast && sketchTensor(opOperand(cast, 0)).element == ElementI32)
    fold->liveZero = liveNumber(opProducer(cast, 0), OpSub);
  return opOperand(mlirValueIsNull(fold->liveZero) ? definingOp(value) : opProducer(cast, 0), 0);
}

static bool match(Matcher *matcher, void *data) {
  Fold *fold = data;
  MlirOperation op = fold->op = matcher->root;
  Tensor weights;
  fold->filters = opOperand(op, 1);
  if (opHasTrait(opProducer(op, 1), TraitConstant) || !tensorOf(opResult(op), &fold->result) ||
      fold->result.element != ElementF32 || !tensorOf(fold->filters, &weights) ||
      elementCount(&weights.shape) <= 0)
    return false;
  int axis = findOutputAxis(fold, matcher->kind, &weights.shape);
  if (!conversionTo(matcher->scratch, fold->filters, &fold->weights) || !isLinear(&fold->weights) ||
      !opHasTrait(pathTo(fold->weights.source).producer, TraitConstant) ||
      !conversionTo(matcher->scratch, beforeLiveSteps(fold), &fold->input) ||
      !isLinear(&fold->input))
    return false;
  needFpMode(matcher, ElementF32, FpRelaxed);
  const Channels *scales = &fold->weights.scale;
  int64_t outputs = fold->result.shape.sizes[fold->result.shape.rank - 1];
  if (outputs < 1 || (hasFusedActivation(op) && !fusedClampOf(op, &fold->clamp)) ||
      (matcher->kind == OpMatmul && weights.shape.sizes[0] != 1))
    return refuse(matcher, "the product is batched, or its outputs or its activation are unknown");
  if (!mlirValueIsNull(fold->liveZero) && channelAt(&fold->input.scale, 0) != 1)
    return false;
  if (fold->input.scale.count > 1 || (scales->count > 1 && scales->axis != axis))
    return refuse(matcher, "a scale varies among the terms of a sum");
  if (!zeroPointOf(&fold->input, &fold->inputZero) ||
      !zeroPointOf(&fold->weights, &fold->weightZero))
    return refuse(matcher, "a factor has no single zero point in i8");
  for (int64_t i = 0; i < scales->count; i++)
    if (!isnormal((float)(channelAt(scales, i) * channelAt(&fold->input.scale, 0))))
      return refuse(matcher, "the product of the scales would leave the range of f32");
  int64_t most = matcher->kind == OpDepthwiseConv2d ? MostDepthwiseTaps : MostDepth;
  return elementCount(&weights.shape) / outputs <= most || refuse(matcher, "a sum could overflow");
}

static void describe(const void *data, Sketch *sketch) {
  const Fold *fold = data;
  SketchOp *product = sketchChanges(sketch, fold->op);
  product->operands[0].element = product->operands[1].element = ElementI8;
  sketch->newInputBits = sketch->newWeightBits = 8;
}

static MlirValue buildSums(const Fold *fold, Rewriter *rewriter, MlirValue input, int64_t zero,
                           Tensor result) {
  Tensor sums = retyped(rewriter, result, ElementI32), bias = sums;
  Tensor weights = retyped(rewriter, sketchTensor(opOperand(fold->op, 1)), ElementI8);
  bool convolves = opKind(fold->op) != OpMatmul;
  MlirValue operands[5] = {input};
  operands[1] = createReshape(rewriter, buildMoves(rewriter, &fold->weights, fold->weights.source),
                              typeOfTensor(&weights));
  bias.shape = (Shape){1, {sums.shape.sizes[sums.shape.rank - 1]}};
  if (convolves)
    operands[2] = createSplat(rewriter, &bias, 0);
  operands[2 + convolves] = createScalar(rewriter, ElementI8, (double)zero);
  operands[3 + convolves] = createScalar(rewriter, ElementI8, (double)fold->weightZero);
  MlirValue value = createCopy(rewriter, fold->op, typeOfTensor(&sums), operands, 4 + convolves);
  removeFusedClamp(definingOp(value));
  if (convolves)
    replaceAttribute(rewriter, definingOp(value), "acc_type", mlirTypeAttrGet(sums.elementType));
  return createCast(rewriter, value, ElementF32);
}

static Tensor alongOutputs(const Fold *fold, int64_t count) {
  Tensor tensor = fold->result;
  for (int axis = 0; axis < tensor.shape.rank; axis++)
    tensor.shape.sizes[axis] = axis == tensor.shape.rank - 1 ? count : 1;
  return tensor;
}

static MlirValue timesNumber(const Fold *fold, Rewriter *rewriter, MlirValue x, MlirValue number) {
  Tensor one = alongOutputs(fold, 1);
  return createMul(rewriter, x, createReshape(rewriter, number, typeOfTensor(&one)),
                   mlirValueGetType(x));
}

// A computed zero point comes off after the product, times each output's sum of weights.
static MlirValue buildProduct(const Fold *fold, Rewriter *rewriter) {
  Tensor bytes = retyped(rewriter, sketchTensor(opOperand(fold->op, 0)), ElementI8);
  MlirValue input = buildMoves(rewriter, &fold->input, fold->input.source);
  if (mlirValueIsNull(fold->liveScale))
    return buildSums(fold, rewriter, input, fold->inputZero, fold->result);
  input = createReshape(rewriter, input, typeOfTensor(&bytes));
  MlirValue terms[2] = {buildSums(fold, rewriter, input, fold->inputZero, fold->result)};
  if (!mlirValueIsNull(fold->liveZero)) {
    Shape weights = sketchTensor(opOperand(fold->op, 1)).shape;
    bytes.shape = (Shape){3, {1, 1, weights.sizes[1]}};
    terms[1] = buildSums(fold, rewriter, createSplat(rewriter, &bytes, 1), 0,
                         alongOutputs(fold, weights.sizes[2]));
    terms[1] =
        timesNumber(fold, rewriter, terms[1], createCast(rewriter, fold->liveZero, ElementF32));
    terms[0] = createOp(rewriter, OpSub, opResultType(fold->op), terms, 2, NULL, 0);
  }
  return timesNumber(fold, rewriter, terms[0], fold->liveScale);
}

static void build(const void *data, Rewriter *rewriter) {
  const Fold *fold = data;
  MlirType type = opResultType(fold->op);
  Tensor row = alongOutputs(fold, fold->weights.scale.count);
  Elements scales = elementsCreate(rewriter->scratch, &row, false);
  for (int64_t i = 0; i < scales.count; i++)
    elementsSetReal(&scales, i,
                    channelAt(&fold->weights.scale, i) * channelAt(&fold->input.scale, 0));
  MlirValue operands[2] = {buildProduct(fold, rewriter)};
  operands[0] = createMul(rewriter, operands[0], createConstant(rewriter, &scales), type);
  if (opKind(fold->op) != OpMatmul) {
    MlirValue bias = opOperand(fold->op, BiasOperand);
    Shape shape = sketchTensor(bias).shape;
    row = alongOutputs(fold, shape.rank == 1 ? shape.sizes[0] : DynamicSize);
    operands[1] = createReshape(rewriter, bias, typeOfTensor(&row));
    operands[0] = createOp(rewriter, OpAdd, type, operands, 2, NULL, 0);
  }
  if (hasFusedActivation(fold->op))
    operands[0] = createClamp(rewriter, operands[0], &fold->clamp, type);
  replaceOp(rewriter, fold->op, operands[0]);
}

const Rule integerProductRule = {
    .name = "integer-product",
    .summary = "a product of dequantized values became one of integers",
    .roots = TraitAnchor,
    .matchSize = sizeof(Fold),
    .match = match,
    .describe = describe,
    .build = build,
};
