// transpose, reshape, transpose as one transpose between reshapes. This works if the reshape only
// splits and joins axes, so that both of its shapes are made of the same factors.
#ifndef TENSORMORPH_RULES_COMMON_REGROUP_H
#define TENSORMORPH_RULES_COMMON_REGROUP_H

#include "plugin/rules/common/matcher.h"

typedef struct {
  Tensor input;            // with one axis for each run of factors that stay together
  Permutation permutation; // of rank 0 or 1 if a reshape is all that is left
} Regrouping;

// False if the reshape mixes axes.
bool planRegrouping(const Permutation *first, MlirOperation reshape, const Permutation *second,
                    Regrouping *regrouping);

// The second permutation, if there is one, with which only a reshape is left.
bool findUndoingPermutation(const Permutation *first, MlirOperation reshape, Permutation *second);

// Gives the elements in their final order; the last reshape is left to the caller.
MlirValue buildRegrouping(Rewriter *rewriter, const Regrouping *regrouping, MlirValue input);

#endif
