// The f32 weights of a product or the table of a gather, for the rules that round them.
#ifndef TENSORMORPH_RULES_COMMON_WEIGHTS_H
#define TENSORMORPH_RULES_COMMON_WEIGHTS_H

#include "plugin/rules/common/matcher.h"

enum { MostWeightOps = 8 };

typedef struct {
  MlirOperation user;
  int operand;
  Tensor tensor;
  int depthAxis; // that sums run along; the last one of a table

  MlirValue source;
  Constant constant;
  MlirOperation ops[MostWeightOps]; // transposes, reshapes and a cast, from the operand backwards
  int opCount;
} Weights;

// For a gather, a matmul and the convolutions that sum over channels.
bool weightsOf(MlirOperation op, Weights *weights);

// Refuses those that are not finite, or would not be in bf16.
bool fitBfloat(Matcher *matcher, const Weights *weights);

// As f32 in the operand's shape, with zeros added along the depth up to a multiple.
Elements readWeights(Arena *arena, const Weights *weights, int64_t multiple);

MlirValue createBfloats(Rewriter *rewriter, const Weights *weights, const Elements *values);

// A cast to f32 that stays.
MlirValue createWidening(Rewriter *rewriter, MlirValue narrow);

// The ops of the same kind and block that take the same weights, the first one among them.
OpList usersOfWeights(Arena *arena, const Weights *weights);

#endif
