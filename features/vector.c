#include "features/vector.h"

#include "features/work.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const featureNames[FeatureCount] = {
    [FeatureBatch] = "batch",
    [FeatureInputHeight] = "input_height",
    [FeatureInputWidth] = "input_width",
    [FeatureInputChannels] = "input_channels",
    [FeatureOutputChannels] = "output_channels",
    [FeatureKernelHeight] = "kernel_height",
    [FeatureKernelWidth] = "kernel_width",
    [FeatureStride] = "stride",
    [FeatureDilation] = "dilation",
    [FeatureDepthwise] = "depthwise",
    [FeatureChainLength] = "chain_length",
    [FeatureActivation] = "activation",
    [FeatureUsers] = "users",
    [FeaturePointwiseUsers] = "pointwise_users",
    [FeatureElementBytes] = "element_bytes",
    [FeatureFeedsAnchor] = "feeds_anchor",
    [FeatureBranches] = "branches",
    [FeatureReductionLength] = "reduction_length",
    [FeatureAnchorFlops] = "anchor_flops",
    [FeatureAnchorInputBytes] = "anchor_input_bytes",
    [FeatureAnchorOutputBytes] = "anchor_output_bytes",
    [FeatureAnchorTraffic] = "anchor_traffic",
    [FeatureOpsRemoved] = "ops_removed",
    [FeatureOpsAdded] = "ops_added",
    [FeatureFlopsRemoved] = "flops_removed",
    [FeatureFlopsAdded] = "flops_added",
    [FeatureBytesRemoved] = "bytes_removed",
    [FeatureBytesAdded] = "bytes_added",
    [FeatureAnchorsRemoved] = "anchors_removed",
    [FeatureAnchorsAdded] = "anchors_added",
    [FeatureTranscendentals] = "transcendentals",
    [FeatureCopiesSaved] = "copies_saved",
    [FeatureCopyShare] = "copy_share",
    [FeatureFlopsRatio] = "flops_ratio",
    [FeatureBytesRatio] = "bytes_ratio",
    [FeatureIntensity] = "intensity",
    [FeatureWeightBits] = "weight_bits",
    [FeatureNewInputBits] = "new_input_bits",
    [FeatureNewWeightBits] = "new_weight_bits",
};

const char *featureName(Feature feature) { return featureNames[feature]; }

int featureNamed(const char *name) {
  for (int feature = 0; feature < FeatureCount; feature++)
    if (strcmp(featureNames[feature], name) == 0)
      return feature;
  return -1;
}

typedef struct {
  double ops, anchors, activations, transcendentals, flops, bytes;
  double copies, copiedBytes; // of ops that only move data
  double branches;            // of the widest concat
} Totals;

static Totals totalsOf(const CandidateOp *ops, size_t count, const Candidate *candidate) {
  Totals totals = {0};
  for (size_t i = 0; i < count; i++) {
    const CandidateOp *op = &ops[i];
    WorkKind kind = workKind(op);
    totals.ops += kind != WorkNone;
    totals.anchors += workIsAnchor(op);
    totals.activations += kind == WorkActivation;
    totals.transcendentals += kind == WorkTranscendental;
    totals.flops += workFlops(op, candidate);
    totals.bytes += workBytes(op);
    if (kind == WorkCopy || kind == WorkConcat) {
      totals.copies++;
      totals.copiedBytes += workBytes(op);
    }
    if (kind == WorkConcat)
      totals.branches = fmax(totals.branches, (double)op->operandCount);
  }
  return totals;
}

// Finite even where one side does no work.
static double ratio(double before, double after) { return (before + 1) / (after + 1); }

// A stride or dilation: the larger of the two axes, and 1 where the op has none.
static double step(const int64_t steps[2]) {
  return fmax(1, fmax((double)steps[0], (double)steps[1]));
}

// Tensors are read as channels-last; one of rank 3, such as a matmul's, is one row high.
static void describeAnchor(const Candidate *candidate, double *values) {
  const CandidateOp *anchor = candidate->anchor;
  const CandidateTensor *input = workOperand(anchor, 0);
  WorkWindow window = workWindow(anchor, candidate);
  values[FeatureBatch] = workDimension(input, 0);
  values[FeatureInputHeight] = input->rank == 3 ? 1 : workDimension(input, -3);
  values[FeatureInputWidth] = workDimension(input, -2);
  values[FeatureInputChannels] = workDimension(input, -1);
  values[FeatureOutputChannels] = workDimension(&anchor->result, -1);
  values[FeatureKernelHeight] = window.height;
  values[FeatureKernelWidth] = window.width;
  values[FeatureStride] = step(candidate->stride);
  values[FeatureDilation] = step(candidate->dilation);
  values[FeatureDepthwise] = workKind(anchor) == WorkDepthwise;
  values[FeatureUsers] = candidate->users;
  values[FeaturePointwiseUsers] = candidate->pointwiseUsers;
  values[FeatureElementBytes] = ceil(input->elementBits / 8.0);
  int weightBits = workIsAnchor(anchor) && workKind(anchor) != WorkPool
                       ? workOperand(anchor, 1)->elementBits
                       : 0;
  values[FeatureWeightBits] = weightBits;
  values[FeatureNewInputBits] =
      candidate->newInputBits ? candidate->newInputBits : input->elementBits;
  values[FeatureNewWeightBits] = candidate->newWeightBits ? candidate->newWeightBits : weightBits;
  values[FeatureFeedsAnchor] = candidate->feedsAnchor;
  values[FeatureReductionLength] = workReductionLength(anchor, candidate);
  values[FeatureAnchorFlops] = workFlops(anchor, candidate);
  values[FeatureAnchorInputBytes] = workTensorBytes(input);
  values[FeatureAnchorOutputBytes] = workTensorBytes(&anchor->result);
  values[FeatureAnchorTraffic] = ratio(workBytes(anchor), workTensorBytes(&anchor->result));
}

static void describeChange(const Candidate *candidate, double *values) {
  Totals removed = totalsOf(candidate->removed, candidate->removedCount, candidate);
  Totals added = totalsOf(candidate->added, candidate->addedCount, candidate);
  values[FeatureChainLength] = removed.ops - removed.anchors;
  values[FeatureActivation] = candidate->hasActivation || removed.activations > 0;
  values[FeatureBranches] = removed.branches;
  values[FeatureOpsRemoved] = removed.ops;
  values[FeatureOpsAdded] = added.ops;
  values[FeatureFlopsRemoved] = removed.flops;
  values[FeatureFlopsAdded] = added.flops;
  values[FeatureBytesRemoved] = removed.bytes;
  values[FeatureBytesAdded] = added.bytes;
  values[FeatureAnchorsRemoved] = removed.anchors;
  values[FeatureAnchorsAdded] = added.anchors;
  values[FeatureTranscendentals] = removed.transcendentals;
  values[FeatureCopiesSaved] = removed.copies - added.copies;

  // An anchor that stays is part of the region both before and after.
  Totals kept = {0};
  if (candidate->anchor && workIsAnchor(candidate->anchor) && removed.anchors == 0)
    kept = totalsOf(candidate->anchor, 1, candidate);
  values[FeatureCopyShare] =
      (removed.copiedBytes - added.copiedBytes) / (removed.bytes + kept.bytes);
  values[FeatureFlopsRatio] = ratio(removed.flops + kept.flops, added.flops + kept.flops);
  values[FeatureBytesRatio] = ratio(removed.bytes + kept.bytes, added.bytes + kept.bytes);
  values[FeatureIntensity] = ratio(removed.flops + kept.flops, removed.bytes + kept.bytes);
}

FeatureVector featuresOf(const Candidate *candidate) {
  double values[FeatureCount];
  for (int feature = 0; feature < FeatureCount; feature++)
    values[feature] = NAN;
  if (candidate->anchor)
    describeAnchor(candidate, values);
  describeChange(candidate, values);

  FeatureVector features;
  for (int feature = 0; feature < FeatureCount; feature++) {
    float value = (float)values[feature];
    features.values[feature] = isfinite(value) ? value : NAN;
  }
  return features;
}

void featuresSummarize(const FeatureVector *features, char *text, size_t size) {
  static const struct {
    const char *label;
    Feature feature;
  } parts[] = {
      {"input=", FeatureInputHeight},
      {"x", FeatureInputWidth},
      {"x", FeatureInputChannels},
      {" output_channels=", FeatureOutputChannels},
      {" kernel=", FeatureKernelHeight},
      {"x", FeatureKernelWidth},
      {" depthwise=", FeatureDepthwise},
      {" chain_length=", FeatureChainLength},
      {" users=", FeatureUsers},
      {" flops_ratio=", FeatureFlopsRatio},
      {" bytes_ratio=", FeatureBytesRatio},
  };
  size_t used = 0;
  for (size_t i = 0; i < sizeof parts / sizeof *parts && used < size; i++) {
    double value = features->values[parts[i].feature];
    int digits = value == floor(value) ? 9 : 3;
    int length = isnan(value)
                     ? snprintf(text + used, size - used, "%s?", parts[i].label)
                     : snprintf(text + used, size - used, "%s%.*g", parts[i].label, digits, value);
    used += (size_t)length;
  }
}
