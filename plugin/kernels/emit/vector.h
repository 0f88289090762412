// Arithmetic on vectors. A scalar is a vector of one lane, so one emitter serves every target.
#ifndef TENSORMORPH_KERNELS_VECTOR_H
#define TENSORMORPH_KERNELS_VECTOR_H

#include "plugin/kernels/emit/loop.h"

// The values are those of arith's predicates.
typedef enum {
  IntEqual = 0,
  IntUnequal = 1,
  IntLess = 2,
  IntGreater = 4,
  IntAtLeast = 5,
  IntBelowUnsigned = 6,
} IntTest;

typedef enum {
  RealEqual = 1,
  RealGreater = 2,
  RealAtLeast = 3,
  RealLess = 4,
  RealUnequal = 13,
  RealUnordered = 14,
} RealTest;

// Halves are held as their bits.
static inline Element inRegisters(Element element) {
  return isHalf(element) ? ElementI16 : element;
}

MlirType vectorType(Emitter *e, Element element, int lanes);
int lanesOf(MlirValue vector);
Element elementIn(MlirValue vector);

MlirValue splat(Emitter *e, Element element, int lanes, double value);
MlirValue splatLike(Emitter *e, MlirValue vector, double value);
MlirValue integerSplatLike(Emitter *e, MlirValue vector, int64_t value);
MlirValue broadcast(Emitter *e, MlirValue scalar, int lanes);

MlirValue unary(Emitter *e, const char *name, MlirValue a);
MlirValue binary(Emitter *e, const char *name, MlirValue a, MlirValue b);
MlirValue withInteger(Emitter *e, const char *name, MlirValue a, int64_t b);
MlirValue convert(Emitter *e, const char *name, MlirValue a, Element to);

// These also take plain scalars.
MlirValue compareInts(Emitter *e, IntTest test, MlirValue a, MlirValue b);
MlirValue compareReals(Emitter *e, RealTest test, MlirValue a, MlirValue b);
MlirValue choose(Emitter *e, MlirValue condition, MlirValue ifTrue, MlirValue ifFalse);

// A plain i1.
MlirValue anyLane(Emitter *e, MlirValue flags);

// Sign-extends or truncates.
MlirValue resizeInteger(Emitter *e, MlirValue a, Element to);

// The same bits as lanes of another type.
MlirValue reinterpret(Emitter *e, MlirValue a, Element to);

// Lane i of the result is lane first + i * step of `a`, or zero beyond its end.
MlirValue takeLanes(Emitter *e, MlirValue a, int lanes, int first, int step);
MlirValue resizeLanes(Emitter *e, MlirValue a, int lanes);
MlirValue shuffle(Emitter *e, MlirValue a, MlirValue b, const int64_t *mask, int lanes);

// a * b + c in floats. Fused unless the settings are strict.
MlirValue multiplyAdd(Emitter *e, MlirValue a, MlirValue b, MlirValue c);

// For floats or integers.
MlirValue add(Emitter *e, MlirValue a, MlirValue b);
MlirValue subtract(Emitter *e, MlirValue a, MlirValue b);
MlirValue multiply(Emitter *e, MlirValue a, MlirValue b);
MlirValue extremum(Emitter *e, bool maximum, bool ignoreNan, MlirValue a, MlirValue b);
MlirValue clampTo(Emitter *e, MlirValue a, double low, double high, bool ignoreNan);

#endif
