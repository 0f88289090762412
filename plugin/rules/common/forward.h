// What the rules share that replace an op by a value which is already there.
#ifndef TENSORMORPH_RULES_COMMON_FORWARD_H
#define TENSORMORPH_RULES_COMMON_FORWARD_H

#include "plugin/rules/common/matcher.h"

typedef struct {
  MlirOperation op;
  MlirValue value;
} Forward;

// Refuses unless the value has the type of the root's result.
bool forwardTo(Matcher *matcher, Forward *forward, MlirValue value);

void buildForward(const void *forward, Rewriter *rewriter);

#endif
