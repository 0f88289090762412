#include "features/work.h"

#include <math.h>
#include <string.h>

static bool hasPrefix(const CandidateOp *op, const char *prefix) {
  size_t length = strlen(prefix);
  return op->nameLength >= length && memcmp(op->name, prefix, length) == 0;
}

WorkKind workKind(const CandidateOp *op) {
  // The first match wins.
  static const struct {
    const char *prefix;
    WorkKind kind;
  } kinds[] = {
      {"tosa.conv", WorkConvolution},
      {"tosa.transpose_conv2d", WorkConvolution},
      {"tosa.depthwise_conv2d", WorkDepthwise},
      {"tosa.matmul", WorkMatmul},
      {"tosa.max_pool2d", WorkPool},
      {"tosa.avg_pool2d", WorkPool},
      {"tosa.reduce_", WorkReduction},
      {"tosa.argmax", WorkReduction},
      {"tosa.clamp", WorkActivation},
      {"tosa.maximum", WorkActivation},
      {"tosa.minimum", WorkActivation},
      {"tosa.sigmoid", WorkTranscendental},
      {"tosa.tanh", WorkTranscendental},
      {"tosa.erf", WorkTranscendental},
      {"tosa.exp", WorkTranscendental},
      {"tosa.pow", WorkTranscendental},
      {"tosa.sin", WorkTranscendental},
      {"tosa.cos", WorkTranscendental},
      {"tosa.logical_", WorkElementwise},
      {"tosa.log", WorkTranscendental},
      {"tosa.concat", WorkConcat},
      {"tosa.transpose", WorkCopy},
      {"tosa.pad", WorkCopy},
      {"tosa.slice", WorkCopy},
      {"tosa.tile", WorkCopy},
      {"tosa.reverse", WorkCopy},
      {"tosa.reshape", WorkNone},
      {"tosa.identity", WorkNone},
      {"tosa.const", WorkNone},
      {"arith.constant", WorkNone},
      {"tensor.cast", WorkNone},
  };
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    if (hasPrefix(op, kinds[i].prefix))
      return kinds[i].kind;
  return WorkElementwise;
}

bool workIsAnchor(const CandidateOp *op) {
  WorkKind kind = workKind(op);
  return kind == WorkConvolution || kind == WorkDepthwise || kind == WorkMatmul || kind == WorkPool;
}

const CandidateTensor *workOperand(const CandidateOp *op, size_t index) {
  static const CandidateTensor unknown = {.rank = -1};
  return index < op->operandCount ? &op->operands[index] : &unknown;
}

static bool isRanked(const CandidateTensor *tensor) {
  return tensor->rank >= 0 && tensor->rank <= CandidateMaxRank;
}

double workDimension(const CandidateTensor *tensor, int axis) {
  if (!isRanked(tensor))
    return NAN;
  int index = axis < 0 ? axis + tensor->rank : axis;
  if (index < 0 || index >= tensor->rank || tensor->dims[index] < 0)
    return NAN;
  return (double)tensor->dims[index];
}

static double elementCount(const CandidateTensor *tensor) {
  if (!isRanked(tensor))
    return NAN;
  double count = 1;
  for (int axis = 0; axis < tensor->rank; axis++)
    count *= workDimension(tensor, axis);
  return count;
}

double workTensorBytes(const CandidateTensor *tensor) {
  return tensor->elementBits > 0 ? elementCount(tensor) * ceil(tensor->elementBits / 8.0) : 0;
}

WorkWindow workWindow(const CandidateOp *op, const Candidate *candidate) {
  const CandidateTensor *weights = workOperand(op, 1);
  switch (workKind(op)) {
  case WorkConvolution:
    return (WorkWindow){workDimension(weights, -3), workDimension(weights, -2)};
  case WorkDepthwise:
    return (WorkWindow){workDimension(weights, 0), workDimension(weights, 1)};
  case WorkPool:
    return (WorkWindow){(double)candidate->kernel[0], (double)candidate->kernel[1]};
  case WorkMatmul:
    return (WorkWindow){1, 1};
  default:
    return (WorkWindow){NAN, NAN};
  }
}

double workReductionLength(const CandidateOp *op, const Candidate *candidate) {
  const CandidateTensor *weights = workOperand(op, 1);
  WorkWindow window = workWindow(op, candidate);
  double taps = window.height * window.width;
  switch (workKind(op)) {
  case WorkConvolution:
    return taps * workDimension(weights, -1) * (weights->rank == 5 ? workDimension(weights, 1) : 1);
  case WorkMatmul:
    return workDimension(weights, 1);
  default:
    return taps;
  }
}

double workFlops(const CandidateOp *op, const Candidate *candidate) {
  double outputs = elementCount(&op->result);
  // A transposed convolution applies its window once for each input pixel.
  if (hasPrefix(op, "tosa.transpose_conv2d")) {
    WorkWindow window = workWindow(op, candidate);
    return 2 * elementCount(workOperand(op, 0)) * window.height * window.width *
           workDimension(&op->result, -1);
  }
  switch (workKind(op)) {
  case WorkConvolution:
  case WorkDepthwise:
  case WorkMatmul:
    return 2 * outputs * workReductionLength(op, candidate);
  case WorkPool:
    return outputs * workReductionLength(op, candidate);
  case WorkReduction:
    return elementCount(workOperand(op, 0));
  case WorkElementwise:
  case WorkActivation:
  case WorkTranscendental:
    return outputs;
  default:
    return 0;
  }
}

double workBytes(const CandidateOp *op) {
  if (workKind(op) == WorkNone)
    return 0;
  double bytes = workTensorBytes(&op->result);
  if (hasPrefix(op, "tosa.slice"))
    return 2 * bytes;
  for (size_t i = 0; i < op->operandCount; i++)
    bytes += workTensorBytes(&op->operands[i]);
  return bytes;
}
