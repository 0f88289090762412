// Arithmetic on indices, folded as far as it is about sizes. The macros take a size or an integer.
#ifndef TENSORMORPH_KERNELS_INDEX_H
#define TENSORMORPH_KERNELS_INDEX_H

#include "plugin/kernels/emit/emit.h"

typedef struct {
  Index begin, end;
} Range;

// A fixed index is the same throughout the kernel.
static inline bool isFixed(Index index) { return mlirValueIsNull(index.value); }
static inline Index shiftIndex(Index index, Size by) {
  return (Index){index.value, sizeAdd(index.constant, by)};
}
static inline Index indexOf(MlirValue value) { return (Index){.value = value}; }

#define fixed(size) ((Index){{NULL}, asSize(size)})
#define shifted(index, by) shiftIndex(index, asSize(by))
#define upTo(end) ((Range){fixed(0), fixed(end)})

MlirValue indexValue(Emitter *e, Index index);
Index plus(Emitter *e, Index a, Index b);
Index minus(Emitter *e, Index a, Index b);
Index least(Emitter *e, Index a, Index b);
Index greatest(Emitter *e, Index a, Index b);

// Only an index that is not negative may be divided.
Index scaleIndex(Emitter *e, Index a, Size factor);
Index divideIndex(Emitter *e, Index a, Size divisor);
Index wrapIndex(Emitter *e, Index a, Size divisor);
#define times(e, a, factor) scaleIndex(e, a, asSize(factor))
#define quotient(e, a, divisor) divideIndex(e, a, asSize(divisor))
#define modulo(e, a, divisor) wrapIndex(e, a, asSize(divisor))

// The nearest of 0 to count - 1.
Index nearestBelow(Emitter *e, Index a, Size count);

Index emitOffset(Emitter *e, const Layout *layout, Index index);

// This thread's share of `count` items.
Range ownShare(Emitter *e, Size count);

#endif
