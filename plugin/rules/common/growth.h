// How much a rewrite may add to the constants. A constant that other ops use stays, so only a share
// of its bytes counts as replaced: else a weight used in many steps would be copied for each.
#ifndef TENSORMORPH_RULES_COMMON_GROWTH_H
#define TENSORMORPH_RULES_COMMON_GROWTH_H

#include "plugin/rules/common/matcher.h"

// The constants that a new one takes the place of. Start from {0}.
typedef struct {
  double bytes, share;
  MlirValue last;
} Replaced;

// For one use of a readable constant.
void addReplaced(Replaced *replaced, MlirValue constant);

// A large constant with several uses.
bool isSharedWeight(MlirValue constant);

// Whether a constant of `after` bytes may take their place.
bool growthAllowed(const Matcher *matcher, const Replaced *replaced, double after);

// The same for a copy of one constant with other values. Always true for its only user.
bool copyAllowed(const Matcher *matcher, MlirValue constant, double after);

#endif
