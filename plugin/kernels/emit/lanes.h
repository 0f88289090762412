// Work across the lanes of vectors.
#ifndef TENSORMORPH_KERNELS_EMIT_LANES_H
#define TENSORMORPH_KERNELS_EMIT_LANES_H

#include "plugin/kernels/emit/vector.h"

typedef MlirValue Combiner(Emitter *e, const void *context, MlirValue a, MlirValue b);

// All lanes combined into one. Their number is a power of two.
MlirValue foldLanes(Emitter *e, MlirValue vector, Combiner *combine, const void *context);

// These take as many vectors as each has lanes, and use them up.
void transposeVectors(Emitter *e, MlirValue *vectors);
MlirValue sumsOfVectors(Emitter *e, MlirValue *vectors);

// first, first + step, ... in an integer type.
MlirValue countLanes(Emitter *e, Element element, int lanes, Index first, Size step);

// Between an index and a lane of integers.
Index laneAsIndex(Emitter *e, MlirValue vector, int lane);
MlirValue indexAsLane(Emitter *e, Element element, Index index);

// One vector from that many of one lane each.
MlirValue joinLanes(Emitter *e, const MlirValue *parts, int lanes);

// The lanes of two vectors: one's after the other's, or in turns.
MlirValue joinVectors(Emitter *e, MlirValue a, MlirValue b);
MlirValue interleave(Emitter *e, MlirValue a, MlirValue b);

// An i64 that orders by the i32 key, and then by the place, which may not be negative.
MlirValue packPlace(Emitter *e, MlirValue key, MlirValue place);

#endif
