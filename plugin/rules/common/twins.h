// Comparing ops.
#ifndef TENSORMORPH_RULES_COMMON_TWINS_H
#define TENSORMORPH_RULES_COMMON_TWINS_H

#include "plugin/rules/common/matcher.h"

// Whether two known ops have one kind and the same attributes.
bool areSameOperation(MlirOperation a, MlirOperation b);

#endif
