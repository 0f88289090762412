// The feature vector of a few candidates, against values worked out from their shapes.
#include "features/vector.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  Feature feature;
  double value;
} Expected;

static CandidateTensor f32(int64_t n, int64_t h, int64_t w, int64_t c) {
  return (CandidateTensor){4, {n, h, w, c}, 32};
}

static CandidateOp op(const char *name, const CandidateTensor *operands, size_t count,
                      CandidateTensor result) {
  return (CandidateOp){name, strlen(name), operands, count, result};
}

static int mismatches(const char *test, const Candidate *candidate, const Expected *expected,
                      size_t count) {
  FeatureVector features = featuresOf(candidate);
  int found = 0;
  for (size_t i = 0; i < count; i++) {
    float actual = features.values[expected[i].feature];
    if (isnan(expected[i].value) ? isnan(actual) : actual == (float)expected[i].value)
      continue;
    printf("%s: %s is %g, not %g\n", test, featureName(expected[i].feature), actual,
           expected[i].value);
    found++;
  }
  return found;
}

// A 3x5 convolution of stride 2, from 8x10x4 to 4x5x6, takes in a mul and a clamp.
static int foldIntoConvolution(int64_t batch, const Expected *expected, size_t count) {
  CandidateTensor result = f32(batch, 4, 5, 6);
  CandidateTensor operands[] = {f32(batch, 8, 10, 4), f32(6, 3, 5, 4)};
  CandidateTensor factors[] = {result, f32(1, 1, 1, 6)};
  CandidateOp ops[] = {op("tosa.conv2d", operands, 2, result), op("tosa.mul", factors, 2, result),
                       op("tosa.const", NULL, 0, factors[1]), op("tosa.clamp", &result, 1, result)};
  Candidate candidate = {.anchor = ops,
                         .stride = {2, 2},
                         .users = 1,
                         .removed = ops,
                         .removedCount = COUNT(ops),
                         .added = ops,
                         .addedCount = 1};
  return mismatches("fold", &candidate, expected, count);
}

static int staticFold(void) {
  const Expected expected[] = {
      {FeatureInputHeight, 8},      {FeatureInputWidth, 10},     {FeatureInputChannels, 4},
      {FeatureOutputChannels, 6},   {FeatureKernelHeight, 3},    {FeatureKernelWidth, 5},
      {FeatureStride, 2},           {FeatureDilation, 1},        {FeatureDepthwise, 0},
      {FeatureChainLength, 2},      {FeatureActivation, 1},      {FeatureUsers, 1},
      {FeatureElementBytes, 4},     {FeatureOpsRemoved, 3},      {FeatureOpsAdded, 1},
      {FeatureReductionLength, 60}, {FeatureFlopsAdded, 14400},  {FeatureFlopsRemoved, 14640},
      {FeatureBytesAdded, 3200},    {FeatureBytesRemoved, 5144},
  };
  return foldIntoConvolution(1, expected, COUNT(expected));
}

static int unknownBatch(void) {
  const Expected expected[] = {
      {FeatureBatch, NAN},     {FeatureFlopsRemoved, NAN},   {FeatureBytesRatio, NAN},
      {FeatureInputHeight, 8}, {FeatureReductionLength, 60}, {FeatureOpsRemoved, 3},
  };
  return foldIntoConvolution(INT64_MIN, expected, COUNT(expected));
}

// The original stays, so the region's work nearly doubles.
static int cloneOfDepthwise(void) {
  CandidateTensor result = f32(1, 4, 4, 16);
  CandidateTensor operands[] = {f32(1, 4, 4, 8), f32(3, 3, 8, 2)};
  CandidateOp anchor = op("tosa.depthwise_conv2d", operands, 2, result);
  CandidateOp add = op("tosa.add", &result, 1, result);
  Candidate candidate = {.anchor = &anchor,
                         .users = 2,
                         .removed = &add,
                         .removedCount = 1,
                         .added = &anchor,
                         .addedCount = 1};
  const Expected expected[] = {
      {FeatureDepthwise, 1},      {FeatureReductionLength, 9},
      {FeatureAnchorFlops, 4608}, {FeatureAnchorsRemoved, 0},
      {FeatureAnchorsAdded, 1},   {FeatureFlopsRatio, (4608.0 + 256 + 1) / (2 * 4608 + 1)},
  };
  return mismatches("clone", &candidate, expected, COUNT(expected));
}

static int otherAnchors(void) {
  CandidateTensor matrices[] = {{3, {2, 5, 7}, 8}, {3, {2, 7, 3}, 8}};
  CandidateTensor volume[] = {{5, {1, 4, 4, 4, 2}, 16}, {5, {6, 2, 3, 3, 2}, 16}};
  CandidateTensor image[] = {f32(1, 4, 4, 2), f32(6, 2, 2, 2)};
  const struct {
    CandidateOp anchor;
    double flops, elementBytes, height;
  } cases[] = {
      {op("tosa.matmul", matrices, 2, (CandidateTensor){3, {2, 5, 3}, 32}), 420, 1, 1},
      {op("tosa.conv3d", volume, 2, (CandidateTensor){5, {1, 3, 2, 2, 6}, 16}), 5184, 2, 4},
      {op("tosa.transpose_conv2d", image, 2, f32(1, 8, 8, 6)), 1536, 4, 4},
      {op("tosa.max_pool2d", image, 1, f32(1, 2, 2, 2)), 72, 4, 4},
      {op("tosa.conv2d", NULL, 0, (CandidateTensor){.rank = -1}), NAN, 0, NAN},
  };
  int found = 0;
  for (size_t i = 0; i < COUNT(cases); i++) {
    Candidate candidate = {.anchor = &cases[i].anchor, .kernel = {3, 3}};
    const Expected expected[] = {{FeatureAnchorFlops, cases[i].flops},
                                 {FeatureElementBytes, cases[i].elementBytes},
                                 {FeatureInputHeight, cases[i].height}};
    found += mismatches(cases[i].anchor.name, &candidate, expected, COUNT(expected));
  }
  return found;
}

static int concatWithoutAnchor(void) {
  CandidateTensor parts[] = {f32(1, 1, 2, 1), f32(1, 1, 2, 1), f32(1, 1, 2, 2)};
  CandidateOp concat = op("tosa.concat", parts, 3, f32(1, 1, 2, 4));
  Candidate candidate = {.removed = &concat, .removedCount = 1};
  const Expected expected[] = {{FeatureBranches, 3},
                               {FeatureBytesRemoved, 64},
                               {FeatureFlopsRemoved, 0},
                               {FeatureInputChannels, NAN}};
  return mismatches("concat", &candidate, expected, COUNT(expected));
}

static int transposesAroundSigmoid(void) {
  CandidateTensor tensor = f32(1, 2, 2, 2);
  CandidateOp transpose = op("tosa.transpose", &tensor, 1, tensor);
  CandidateOp ops[] = {op("tosa.sigmoid", &tensor, 1, tensor),
                       op("tosa.logical_not", &tensor, 1, tensor), transpose, transpose};
  Candidate candidate = {.anchor = &transpose,
                         .removed = ops,
                         .removedCount = COUNT(ops),
                         .added = ops,
                         .addedCount = 2};
  const Expected expected[] = {{FeatureTranscendentals, 1},
                               {FeatureCopiesSaved, 2},
                               {FeatureCopyShare, 0.5},
                               {FeatureAnchorTraffic, 65.0 / 33}};
  return mismatches("transposes", &candidate, expected, COUNT(expected));
}

static int summaryIsCutToSize(void) {
  FeatureVector features = featuresOf(&(Candidate){0});
  features.values[FeatureInputWidth] = 112;
  char text[12];
  featuresSummarize(&features, text, sizeof text);
  if (strcmp(text, "input=?x112") == 0)
    return 0;
  printf("summary: %s\n", text);
  return 1;
}

int main(void) {
  return staticFold() + unknownBatch() + cloneOfDepthwise() + otherAnchors() +
             concatWithoutAnchor() + transposesAroundSigmoid() + summaryIsCutToSize() >
         0;
}
