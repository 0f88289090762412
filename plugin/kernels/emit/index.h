// Arithmetic on indices, folded where it is known at compile time.
#ifndef TENSORMORPH_KERNELS_INDEX_H
#define TENSORMORPH_KERNELS_INDEX_H

#include "plugin/kernels/emit/emit.h"

typedef struct {
  Index begin, end;
} Range;

static inline Index fixed(int64_t constant) { return (Index){{NULL}, constant}; }
static inline bool isFixed(Index index) { return mlirValueIsNull(index.value); }
static inline Index shifted(Index index, int64_t by) {
  return (Index){index.value, index.constant + by};
}
static inline Range upTo(int64_t end) { return (Range){fixed(0), fixed(end)}; }

MlirValue indexValue(Emitter *e, Index index);
Index plus(Emitter *e, Index a, Index b);
Index minus(Emitter *e, Index a, Index b);
Index times(Emitter *e, Index a, int64_t factor);
Index quotient(Emitter *e, Index a, int64_t divisor); // a is not negative
Index modulo(Emitter *e, Index a, int64_t divisor);   // a is not negative
Index least(Emitter *e, Index a, Index b);
Index greatest(Emitter *e, Index a, Index b);
Index emitOffset(Emitter *e, const Layout *layout, Index index);

// This thread's share of `count` items.
Range ownShare(Emitter *e, int64_t count);

#endif
