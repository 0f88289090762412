// Adds, subs and muls with a constant, and what a chain of them does to each channel.
#ifndef TENSORMORPH_RULES_COMMON_AFFINE_H
#define TENSORMORPH_RULES_COMMON_AFFINE_H

#include "plugin/rules/common/path.h"

// A longer chain is folded in several steps.
enum { MaxChainLength = 64 };

typedef enum { StepAdd, StepSubtract, StepSubtractFrom, StepMultiply } StepKind;

// An op that computes scale * input + offset and keeps the input's type. A float negate is one.
typedef struct {
  MlirOperation op;
  StepKind kind;
  int inputOperand;
  Tensor tensor;
  Constant constant;
} AffineStep;

typedef struct {
  double scale, offset;
} Affine;

bool affineStepOf(MlirOperation op, AffineStep *step);
MlirValue stepInput(const AffineStep *step);

// What the step does where its constant has the element of this index.
Affine stepAt(const AffineStep *step, int64_t index);
Affine composeAffine(Affine first, Affine second);

// Whether broadcasting against this shape surely leaves `shape` as it is, but for one axis.
bool broadcastKeeps(const Shape *shape, const Shape *other, int exceptAxis);

typedef struct {
  int64_t count;
  double *scale, *offset;
  bool scales, offsets; // whether any is not 1, not 0
} ChannelMap;

ChannelMap identityMap(Arena *arena, int64_t count);

// The map with a step after or before it. False if the step's constant varies along another axis
// than this one; with NoAxis, along any.
bool extendMap(Arena *arena, const ChannelMap *map, const AffineStep *step, int axis, bool after,
               ChannelMap *extended);

// The weights of an anchor that are to be scaled, one factor for each channel.
typedef struct {
  Anchor anchor;
  WeightAxis axis;
  double *peaks; // read on first use
} Scalable;

// Refuses unless the scaled weights keep their meaning.
bool canScaleWeights(Matcher *matcher, Scalable *weights, const double *factors);
void buildScaledWeights(Rewriter *rewriter, const Scalable *weights, const double *factors);

// Refuses unless the convolution's bias is a constant of the result's type.
bool hasFoldableBias(Matcher *matcher, const Anchor *anchor);
double biasAt(const Anchor *anchor, int64_t channel);
void buildBias(Rewriter *rewriter, const Anchor *anchor, const double *values, int64_t count);

// value + offsets, which run along one axis of the ranked value.
MlirValue buildOffset(Rewriter *rewriter, MlirValue value, int axis, const double *offsets,
                      int64_t count);

// Connects the users of each step to its input.
void bypassSteps(Rewriter *rewriter, const AffineStep *steps, int count);

#endif
