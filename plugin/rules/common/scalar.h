// What the elementwise ops and reductions do to single elements, by the TOSA specification.
#ifndef TENSORMORPH_RULES_COMMON_SCALAR_H
#define TENSORMORPH_RULES_COMMON_SCALAR_H

#include "plugin/ir/traits.h"
#include <stdint.h>

// The result before rounding; comparisons give 0 or 1. False if the op is not defined on floats.
bool evaluateReal(OpKind kind, double a, double b, bool ignoreNan, double *result);

// Whether back ends may differ in the last bits of the result.
bool isApproximated(OpKind kind);

// `parameter` is the shift of a mul, or whether an arithmetic_right_shift rounds.
// False where the specification leaves the result unpredictable.
bool evaluateInteger(OpKind kind, int64_t a, int64_t b, int bits, int parameter, int64_t *result);

// The multiply, round and shift of a rescale.
bool applyScale(int64_t value, int64_t multiplier, int64_t shift, bool scale32, bool doubleRound,
                int64_t *result);

#endif
