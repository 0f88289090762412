// What a rewrite would remove and add, told before anything changes.
#ifndef TENSORMORPH_REWRITING_SKETCH_H
#define TENSORMORPH_REWRITING_SKETCH_H

#include "features/vector.h"
#include "plugin/ir/tensor.h"
#include "plugin/ir/traits.h"
#include "plugin/support/arena.h"

// A tensor that is unranked, or a value that is no tensor, has a negative rank.
typedef struct {
  const char *name;
  MlirLocation location;
  Tensor result;
  Tensor *operands;
  int operandCount;
} SketchOp;

typedef struct {
  Arena *arena;
  MlirOperation anchor; // or the concat or transpose that the rewrite is about
  bool feedsAnchor;     // the absorbed ops stand before the anchor
  LIST_OF(SketchOp) removed, added;
  int newInputBits, newWeightBits; // of the anchor's factors, if the rewrite changes them
  bool unscored;                   // no profile has timings of its kind
} Sketch;

// What is returned may be amended until the next call.
void sketchRemoves(Sketch *sketch, MlirOperation op);
SketchOp *sketchAddsCopy(Sketch *sketch, MlirOperation op);
SketchOp *sketchChanges(Sketch *sketch, MlirOperation op);

// An op whose operands all have the result's shape.
SketchOp *sketchAdds(Sketch *sketch, OpKind kind, const Tensor *result, int operandCount);

Tensor sketchTensor(MlirValue value);

FeatureVector sketchFeatures(const Sketch *sketch, CandidateFamily family, const char *rule);

#endif
