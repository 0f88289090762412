// The way from a producer to a user through transposes and reshapes, and cloning it for that user.
#ifndef TENSORMORPH_RULES_COMMON_PATH_H
#define TENSORMORPH_RULES_COMMON_PATH_H

#include "plugin/ir/anchor.h"
#include "plugin/rules/common/matcher.h"

enum { MaxPathLength = 8 };

typedef struct {
  MlirValue end;
  MlirOperation producer;           // null for an argument
  MlirOperation ops[MaxPathLength]; // from the end backwards
  int length;
  bool shared; // a value on the way has other uses
} Path;

bool isLayoutOp(MlirOperation op);

Path pathTo(MlirValue end);

// The producer's axis that becomes this axis of the end, or NoAxis.
int axisAtProducer(const Path *path, int axis);

// The first op after `value` that is no transpose or reshape; null if the way forks.
// Updates the value and, unless it is NULL, the axis to those that this op sees.
MlirOperation nextUser(MlirValue *value, int *axis);

// Whether the user is one of several ops that spell one activation of the path's end, such as the
// mul of a PReLU: its result meets the end again through elementwise ops alone.
bool isPartOfActivation(const Path *path, MlirOperation user);

// Whether to clone the path's producer for this user; refuses if not.
bool mayClone(Matcher *matcher, const Path *path, MlirOperation user);

// A shared path's producer is cloned, an unshared one changed.
void describeAbsorber(const Path *path, Sketch *sketch);

// The path's producer or, if the path is shared, a clone that only `user` reads.
MlirOperation privateProducer(Rewriter *rewriter, const Path *path, MlirOperation user);

#endif
