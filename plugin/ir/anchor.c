#include "plugin/ir/anchor.h"

#include "plugin/ir/uses.h"
#include <math.h>

bool isAnchor(MlirOperation op) {
  OpKind kind = opKind(op);
  if (kind == OpMatmul)
    return opHasTrait(opProducer(op, 0), TraitConstant) ||
           opHasTrait(opProducer(op, 1), TraitConstant);
  return (opKindTraits(kind) & TraitConvolution) != 0;
}

bool anchorOf(MlirOperation op, Anchor *anchor) {
  Tensor result;
  if (!isAnchor(op) || !tensorOf(opResult(op), &result))
    return false;
  OpKind kind = opKind(op);
  bool weightsFirst = kind == OpMatmul && !opHasTrait(opProducer(op, 1), TraitConstant);
  *anchor = (Anchor){.op = op,
                     .kind = kind,
                     .inputOperand = weightsFirst,
                     .weightOperand = !weightsFirst,
                     .element = result.element};
  anchor->hasWeights =
      constantOf(opOperand(op, anchor->weightOperand), &anchor->weights) &&
      anchor->weights.count <= (anchor->weights.splat ? MaxSplatElements : MaxConstantElements);
  anchor->hasBias = kind != OpMatmul && constantOf(opOperand(op, BiasOperand), &anchor->bias);
  return true;
}

int anchorChannelAxis(const Anchor *anchor) {
  if (anchor->kind == OpMatmul)
    return anchor->weightOperand == 0 ? 1 : 2;
  return anchor->kind == OpConv3d ? 4 : 3;
}

// The channels are the weights' axes [first, end), taken together.
static bool spanOfWeights(const Anchor *anchor, int first, int end, WeightAxis *axis) {
  Tensor weights;
  if (!tensorOf(opOperand(anchor->op, anchor->weightOperand), &weights) ||
      elementCount(&weights.shape) <= 0)
    return false;
  *axis = (WeightAxis){sizeOfAxes(&weights.shape, end, weights.shape.rank),
                       sizeOfAxes(&weights.shape, first, end)};
  return true;
}

bool weightAxisOfResult(const Anchor *anchor, int axis, WeightAxis *weightAxis) {
  if (axis == NoAxis)
    return spanOfWeights(anchor, 0, 0, weightAxis);
  if (anchor->kind == OpMatmul)
    return (axis == 0 || axis == anchorChannelAxis(anchor)) &&
           spanOfWeights(anchor, axis, axis + 1, weightAxis);
  if (axis != anchorChannelAxis(anchor))
    return false;
  return anchor->kind == OpDepthwiseConv2d ? spanOfWeights(anchor, 2, 4, weightAxis)
                                           : spanOfWeights(anchor, 0, 1, weightAxis);
}

bool weightAxisOfInput(const Anchor *anchor, int axis, WeightAxis *weightAxis) {
  if (axis == NoAxis)
    return spanOfWeights(anchor, 0, 0, weightAxis);
  if (axis != anchorChannelAxis(anchor))
    return false;
  int first = anchor->kind == OpDepthwiseConv2d ? 2 : axis;
  if (anchor->kind == OpMatmul)
    first = 3 - axis;
  return spanOfWeights(anchor, first, first + 1, weightAxis);
}

// Blobs may be unaligned.
typedef float __attribute__((aligned(1), may_alias)) UnalignedFloat;
typedef int32_t __attribute__((aligned(1), may_alias)) UnalignedBits;

static int32_t largerMagnitude(int32_t peak, int32_t bits) {
  return (bits & INT32_MAX) > peak ? bits & INT32_MAX : peak;
}

// Magnitudes compare as their bits do, NaN above all, and integer loops vectorize.
static void floatPeaks(int32_t *restrict peaks, const Constant *weights, WeightAxis axis) {
  const UnalignedBits *bits = weights->data, *end = bits + weights->count;
  for (; bits < end; bits += axis.inner * axis.count) {
    if (axis.inner == 1) {
      for (int64_t channel = 0; channel < axis.count; channel++)
        peaks[channel] = largerMagnitude(peaks[channel], bits[channel]);
      continue;
    }
    for (int64_t channel = 0; channel < axis.count; channel++) {
      int32_t peak = peaks[channel];
      for (int64_t i = 0; i < axis.inner; i++)
        peak = largerMagnitude(peak, bits[(channel * axis.inner) + i]);
      peaks[channel] = peak;
    }
  }
}

double *weightPeaks(Arena *arena, const Constant *weights, WeightAxis axis) {
  double *peaks = ARENA_NEW(arena, double, axis.count);
  if (weights->splat) {
    for (int64_t channel = 0; channel < axis.count; channel++)
      peaks[channel] = fabs(constantReal(weights, 0));
  } else if (weights->tensor.element == ElementF32) {
    int32_t *bits = ARENA_NEW(arena, int32_t, axis.count);
    floatPeaks(bits, weights, axis);
    for (int64_t channel = 0; channel < axis.count; channel++)
      peaks[channel] = ((const UnalignedFloat *)bits)[channel];
  } else {
    for (int64_t i = 0; i < weights->count; i++) {
      double weight = constantReal(weights, i), *peak = &peaks[i / axis.inner % axis.count];
      *peak = isnan(weight) ? INFINITY : fmax(*peak, fabs(weight));
    }
  }
  return peaks;
}

static void scaleFloats(float *scaled, const Constant *weights, WeightAxis axis,
                        const float *factors) {
  const UnalignedFloat *from = weights->data;
  for (int64_t first = 0; first < weights->count; first += axis.inner * axis.count) {
    if (axis.inner == 1) {
      for (int64_t channel = 0; channel < axis.count; channel++)
        scaled[first + channel] = from[first + channel] * factors[channel];
      continue;
    }
    for (int64_t channel = 0; channel < axis.count; channel++) {
      float factor = factors[channel];
      int64_t begin = first + (channel * axis.inner);
      for (int64_t i = begin; i < begin + axis.inner; i++)
        scaled[i] = from[i] * factor;
    }
  }
}

void scaleWeights(Arena *arena, const Elements *scaled, const Constant *weights, WeightAxis axis,
                  const double *factors) {
  if (weights->tensor.element == ElementF32 && !weights->splat) {
    float *narrow = ARENA_NEW(arena, float, axis.count);
    for (int64_t channel = 0; channel < axis.count; channel++)
      narrow[channel] = (float)factors[channel];
    scaleFloats(scaled->data, weights, axis, narrow);
    return;
  }
  for (int64_t i = 0; i < scaled->count; i++)
    elementsSetReal(scaled, i, constantReal(weights, i) * factors[i / axis.inner % axis.count]);
}
