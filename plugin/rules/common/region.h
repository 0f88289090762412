// A region is the ops around a transpose that could compute in a permuted layout, and the tensors
// between them. Each op is kept or flipped to the new layout, and a tensor that is wanted in both
// costs one transpose. The cheapest choice is a minimum cut.
#ifndef TENSORMORPH_RULES_COMMON_REGION_H
#define TENSORMORPH_RULES_COMMON_REGION_H

#include "plugin/rules/common/regroup.h"

// What the op at one end of a tensor wants of it.
typedef enum {
  PinOld,      // the layout as it is
  PinNew,      // a transpose between the two layouts, which could go
  PinComposes, // another transpose, perhaps behind a reshape; it can take either layout
  PinMember,   // depends on whether the op is flipped
} PinKind;

typedef struct {
  MlirOperation op;
  int operand; // -1 for the producer
  PinKind kind;
  int member;
  MlirOperation transpose;      // for PinNew and PinComposes: the op, or the one behind it
  const Regrouping *regrouping; // if the op is a reshape: how the two serve the new layout
} Pin;

typedef struct {
  MlirValue value;
  Tensor tensor; // in the old layout
  Pin producer;
  LIST_OF(Pin) users;
} Net;

typedef struct {
  MlirOperation op;
  bool flipped;
} Member;

typedef struct {
  Permutation toNew, toOld;
  bool windows; // convolutions and pools are members too
  LIST_OF(Member) members;
  LIST_OF(Net) nets;
} Region;

// Fills in a region whose permutations are set, from one of its tensors, and chooses what to flip.
void planRegion(Matcher *matcher, MlirValue seed, Region *region);

bool pinIsFlipped(const Region *region, const Pin *pin);

// Whether the plan flips an op at this tensor, and whether it then needs both layouts.
bool netChanges(const Region *region, const Net *net);
bool netIsCut(const Region *region, const Net *net);

// Bytes, scaled so that of equal bytes fewer transposes are cheaper; next to nothing for a reshape.
int64_t transposeCost(const Tensor *tensor, const Permutation *permutation);

// What it costs to bring a flipped op's result back to its users, if no net does: after an argmax.
int64_t exitCost(const Region *region, MlirOperation op);

#endif
