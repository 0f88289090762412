// Clamps, and minimums and maximums with a constant, as one kind of function.
#ifndef TENSORMORPH_RULES_COMMON_BOUND_H
#define TENSORMORPH_RULES_COMMON_BOUND_H

#include "plugin/rules/common/path.h"

typedef struct {
  double min, max;
  double nan; // what a NaN becomes
  Element element;
  int inputOperand;
} Bound;

Bound boundOfClamp(const Clamp *clamp, Element element);

// False also if the op broadcasts its input.
bool boundOf(Matcher *matcher, MlirOperation op, Bound *bound);

Bound composeBounds(Matcher *matcher, const Bound *first, const Bound *second);

// A clamp can only pass a NaN on or turn it into its lower bound. Anything else needs
// fp-mode=finite.
Clamp clampOfBound(Matcher *matcher, const Bound *bound);

#endif
