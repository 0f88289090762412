// How one operand of equal ops before a concat becomes the operand of one op after it.
#ifndef TENSORMORPH_RULES_COMMON_JOIN_H
#define TENSORMORPH_RULES_COMMON_JOIN_H

#include "plugin/rules/common/matcher.h"

typedef enum {
  JoinShared,    // every branch has the same value
  JoinConstants, // joined now
  JoinValues,    // joined by a new concat
} JoinKind;

typedef struct {
  JoinKind kind;
  int axis;
  Tensor tensor; // of the joined operand
  MlirValue *values;
  const int64_t *lengths; // of each branch along the axis; a constant is broadcast to its own
  int count;
} Join;

// Starts a join of this operand of the ops that make the concat's inputs. False if one is unranked.
bool joinOperand(Arena *arena, MlirOperation concat, int operand, int axis, Join *join);

bool allIdentical(const Join *join);

// Plans to concatenate the values, or refuses. Without `lengths`, each keeps its own; with them,
// constants may broadcast.
bool planJoin(Matcher *matcher, const int64_t *lengths, Join *join);

MlirValue buildJoin(Rewriter *rewriter, const Join *join);

#endif
