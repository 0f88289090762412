// op(pad(x, v))  ->  op(x) with more padding of its own
// The pad is on spatial axes only, and a transpose may stand between. For a convolution v is the
// input zero point; for max_pool2d it is no larger than any element, and each amount stays below
// the kernel size. An input pixel of transpose_conv2d is worth `stride` output pixels.
#include "plugin/rules/common/path.h"
#include "plugin/rules/rule.h"

#include <math.h>

// The limit on kernels, and so on pads, of TOSA's level 8K.
enum { MaxPad = 8192 };

typedef struct {
  MlirOperation op, pad, transpose; // the transpose may be null
  Permutation permutation;
  Tensor input; // the op's new one
  const char *attribute;
  int64_t amounts[6];
  int count;
} Fusion;

static bool convolutionPadsWith(Matcher *matcher, MlirValue fill) {
  Anchor anchor;
  double value = 0;
  if (!anchorOf(matcher->root, &anchor))
    return false;
  if (!valuesIdentical(fill, opOperand(anchor.op, InputZeroPointOperand)) &&
      !(isFloat(anchor.element) && uniformValueOf(fill, &value) && value == 0))
    return refuse(matcher, "the pad value is not known to be the input zero point");
  // Padding of its own is skipped, whereas a zero of the input times an infinite weight is NaN.
  WeightAxis all;
  if (anchor.hasWeights && weightAxisOfResult(&anchor, NoAxis, &all) &&
      !isfinite(*weightPeaks(matcher->scratch, &anchor.weights, all)))
    needFpMode(matcher, anchor.element, FpFinite);
  return true;
}

static bool maxPoolIgnores(Matcher *matcher, MlirOperation pad, Element element) {
  double value = 0;
  if (!uniformValueOf(opOperand(pad, 2), &value))
    return refuse(matcher, "the pad value is not a constant");
  Clamp clamp;
  bool belowClamp = clampOf(pathTo(opOperand(pad, 0)).producer, &clamp) && value <= clamp.min;
  if (!belowClamp && !(value <= lowestValue(element)))
    return refuse(matcher, "the pad value could be the maximum of a window");
  // The lowest finite float counts as the lowest value, as it does in MLIR's own lowering.
  if (belowClamp ? value == 0 : value != -INFINITY)
    needFpMode(matcher, element, FpRelaxed);
  if (opEnumIs(matcher->root, "nan_mode", "IGNORE"))
    needFpMode(matcher, element, FpFinite); // a window of NaNs would take the pad value
  return true;
}

static bool addAmounts(Matcher *matcher, Fusion *fusion, const int64_t *padding) {
  bool transposed = matcher->kind == OpTransposeConv2d, pool = matcher->kind == OpMaxPool2d;
  int64_t stride[3], kernel[2] = {0};
  fusion->attribute = transposed ? "out_pad" : "pad";
  int count = fusion->count = opIntegers(fusion->op, fusion->attribute, fusion->amounts, 6);
  opIntegers(fusion->op, "stride", stride, COUNT_OF(stride));
  if (pool)
    opIntegers(fusion->op, "kernel", kernel, COUNT_OF(kernel));
  if (padding[0] || padding[1] || padding[count + 2] || padding[count + 3])
    return refuse(matcher, "the pad extends the batch or the channels");
  for (int i = 0; i < count; i++) {
    if (padding[i + 2] < 0 || padding[i + 2] > MaxPad || stride[i / 2] > MaxPad ||
        fusion->amounts[i] > MaxPad)
      return refuse(matcher, "an amount is negative or beyond TOSA's limits");
    fusion->amounts[i] += padding[i + 2] * (transposed ? stride[i / 2] : 1);
    if (fusion->amounts[i] > MaxPad)
      return refuse(matcher, "the padding would be beyond TOSA's limits");
    if (pool && fusion->amounts[i] >= kernel[i / 2])
      return refuse(matcher, "max_pool2d pads by less than its kernel size");
  }
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Fusion *fusion = data;
  fusion->op = matcher->root;
  fusion->pad = opProducer(fusion->op, 0);
  bool transposed = permutationOf(fusion->pad, &fusion->permutation);
  if (transposed) {
    fusion->transpose = fusion->pad;
    fusion->pad = opProducer(fusion->transpose, 0);
  }
  int64_t padding[2 * MaxRank];
  int rank = matcher->kind == OpConv3d ? 5 : 4;
  if (opKind(fusion->pad) != OpPad || !tensorOf(opOperand(fusion->pad, 0), &fusion->input) ||
      fusion->input.shape.rank != rank ||
      shapeValues(opOperand(fusion->pad, 1), padding, COUNT_OF(padding)) != 2 * rank)
    return false;
  if (matcher->kind == OpAvgPool2d)
    return refuse(matcher, "avg_pool2d leaves its own padding out of the average");
  if (transposed) {
    if (!hasOneUse(opResult(fusion->transpose)))
      return refuse(matcher, "the transpose after the pad has other users");
    permuteGroups(padding, 2, &fusion->permutation);
    fusion->input = permuteTensor(&fusion->input, &fusion->permutation);
  }
  return addAmounts(matcher, fusion, padding) &&
         (matcher->kind == OpMaxPool2d ? maxPoolIgnores(matcher, fusion->pad, fusion->input.element)
                                       : convolutionPadsWith(matcher, opOperand(fusion->pad, 2)));
}

static void describe(const void *data, Sketch *sketch) {
  const Fusion *fusion = data;
  sketch->feedsAnchor = true;
  sketchChanges(sketch, fusion->op)->operands[0] = fusion->input;
  // Each user of a shared pad is credited with it, or none would be the first to let it go.
  sketchRemoves(sketch, fusion->pad);
  if (!mlirOperationIsNull(fusion->transpose)) {
    sketchRemoves(sketch, fusion->transpose);
    sketchAdds(sketch, OpTranspose, &fusion->input, 1);
  }
}

static void build(const void *data, Rewriter *rewriter) {
  const Fusion *fusion = data;
  MlirValue input = opOperand(fusion->pad, 0);
  if (!mlirOperationIsNull(fusion->transpose))
    input = createTranspose(rewriter, input, &fusion->permutation, typeOfTensor(&fusion->input));
  replaceOperand(rewriter, fusion->op, 0, input);
  replaceIntegers(rewriter, fusion->op, fusion->attribute, fusion->amounts, fusion->count);
  markAbsorbing(rewriter, fusion->op);
}

const Rule fusePadRule = {
    .name = "fuse-pad",
    .summary = "the pad went into the op's own padding",
    .roots = TraitConvolution | TraitPool,
    .matchSize = sizeof(Fusion),
    .match = match,
    .describe = describe,
    .build = build,
};
