// The one feature vector, used both to train forests and to ask them.
#ifndef TENSORMORPH_FEATURES_VECTOR_H
#define TENSORMORPH_FEATURES_VECTOR_H

#include "features/candidate.h"

// Forests bind features by name, so adding one breaks no profile. Raise the version only when an
// existing feature changes its meaning.
enum { FeatureSetVersion = 1 };

typedef enum {
  FeatureBatch,
  FeatureInputHeight,
  FeatureInputWidth,
  FeatureInputChannels,
  FeatureOutputChannels,
  FeatureKernelHeight,
  FeatureKernelWidth,
  FeatureStride,
  FeatureDilation,
  FeatureDepthwise,
  FeatureChainLength,
  FeatureActivation,
  FeatureUsers,
  FeaturePointwiseUsers,
  FeatureElementBytes,
  FeatureFeedsAnchor,
  FeatureBranches,
  FeatureReductionLength,
  FeatureAnchorFlops,
  FeatureAnchorInputBytes,
  FeatureAnchorOutputBytes,
  FeatureAnchorTraffic,
  FeatureOpsRemoved,
  FeatureOpsAdded,
  FeatureFlopsRemoved,
  FeatureFlopsAdded,
  FeatureBytesRemoved,
  FeatureBytesAdded,
  FeatureAnchorsRemoved,
  FeatureAnchorsAdded,
  FeatureTranscendentals,
  FeatureCopiesSaved,
  FeatureCopyShare,
  FeatureFlopsRatio,
  FeatureBytesRatio,
  FeatureIntensity,
  FeatureWeightBits,
  FeatureNewInputBits,
  FeatureNewWeightBits,
} Feature;

enum { FeatureCount = FeatureNewWeightBits + 1 };

// NaN is a missing value: it depends on an unknown dimension, or does not apply.
typedef struct {
  float values[FeatureCount];
} FeatureVector;

FeatureVector featuresOf(const Candidate *candidate);

const char *featureName(Feature feature);

// The feature of that name, or -1.
int featureNamed(const char *name);

// Writes the main features as "input=56x56x64 output_channels=96 ...", cut to `size`.
void featuresSummarize(const FeatureVector *features, char *text, size_t size);

#endif
