// Permutations of axes, and how an axis passes through a transpose or a reshape.
#ifndef TENSORMORPH_IR_PERMUTATION_H
#define TENSORMORPH_IR_PERMUTATION_H

#include "plugin/ir/tensor.h"

enum { NoAxis = -1 };

// As in tosa.transpose: axis i of the result is axis axes[i] of the input.
typedef struct {
  int rank;
  int axes[MaxRank];
} Permutation;

// False unless the op is a tosa.transpose of at most MaxRank axes.
bool permutationOf(MlirOperation op, Permutation *permutation);
MlirAttribute permutationAttribute(MlirContext context, const Permutation *permutation);

Permutation invertPermutation(const Permutation *permutation);
Permutation composePermutations(const Permutation *first, const Permutation *second);
bool permutationsEqual(const Permutation *a, const Permutation *b);
bool isIdentityPermutation(const Permutation *permutation);

Tensor permuteTensor(const Tensor *tensor, const Permutation *permutation);

// Reorders one group of `width` values for each axis, such as the pairs of a padding.
void permuteGroups(int64_t *values, int width, const Permutation *permutation);

// Whether transposing this shape keeps the order of the elements, so that a reshape can do it.
bool actsAsReshape(const Shape *shape, const Permutation *permutation);

// Where an axis of a transpose's or reshape's input is in its result, and the reverse.
// NoAxis if a reshape splits it or mixes it with another.
int axisInResult(MlirOperation layoutOp, int inputAxis);
int axisInInput(MlirOperation layoutOp, int resultAxis);

int dynamicAxisCount(const Shape *shape);

// The product of the sizes of axes [first, end), or DynamicSize.
int64_t sizeOfAxes(const Shape *shape, int first, int end);

#endif
