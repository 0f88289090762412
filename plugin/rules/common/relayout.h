// Making one op compute on permuted operands: op(x) becomes op'(transpose(x)) = transpose(op(x)).
#ifndef TENSORMORPH_RULES_COMMON_RELAYOUT_H
#define TENSORMORPH_RULES_COMMON_RELAYOUT_H

#include "plugin/rules/common/matcher.h"

// With `windows`, also convolutions and pools, if only spatial axes move.
bool canRelayout(MlirOperation op, const Permutation *permutation, bool windows);

// How the op's result is then permuted: an argmax drops an axis.
Permutation resultPermutation(MlirOperation op, const Permutation *permutation);

// Changes the op's result type, attributes and constants in place. Its other data operands and its
// users are left to the caller.
void relayout(Rewriter *rewriter, MlirOperation op, const Permutation *permutation);

// Also gives the op's users the layout that they had.
void relayoutAndRestore(Rewriter *rewriter, MlirOperation op, const Permutation *permutation);

// A transpose right after the value, or a reshape if that does it.
MlirValue permuteValue(Rewriter *rewriter, MlirValue value, const Permutation *permutation);

#endif
