#include "plugin/ir/softmax.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/permutation.h"
#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include <float.h>
#include <math.h>

// Longer runs of reshapes and broadcasts do not occur, except in a block that uses its own results.
enum { MostSteps = 16 };

static OpKind kindOf(MlirValue value) { return opKind(definingOp(value)); }
static MlirValue inputOf(MlirValue value, int operand) {
  return opOperand(definingOp(value), operand);
}

MlirValue beforeReshape(MlirValue value) {
  bool reshapes = kindOf(value) == OpReshape || kindOf(value) == OpIdentity ||
                  opIs(definingOp(value), "tensor.reshape");
  return reshapes ? inputOf(value, 0) : value;
}

MlirValue beforeBroadcast(MlirValue value) {
  bool spreads = kindOf(value) == OpSelect && mlirValueEqual(inputOf(value, 1), inputOf(value, 2));
  return spreads ? inputOf(value, 1) : value;
}

static bool isUniformly(MlirValue value, double wanted) {
  double found = 0;
  for (int i = 0; i < MostSteps; i++)
    value = kindOf(value) == OpTile ? inputOf(value, 0) : beforeBroadcast(beforeReshape(value));
  return uniformValueOf(value, &found) && found == wanted;
}

// Undoes the spreading of one value for each row, and reshapes that end where they began.
static MlirValue perRow(MlirValue value) {
  for (int i = 0; i < MostSteps; i++)
    value = kindOf(value) == OpTile ? inputOf(value, 0) : beforeBroadcast(value);
  MlirValue earlier = beforeReshape(beforeReshape(value));
  Tensor type;
  bool same =
      haveSameType(value, earlier) && tensorOf(value, &type) && elementCount(&type.shape) > 0;
  return same ? earlier : value;
}

// The operand of a reduction of that kind along the last axis. Null otherwise.
static MlirValue reducedBy(MlirValue value, OpKind kind) {
  Tensor type;
  value = perRow(value);
  bool reduces = kindOf(value) == kind && tensorOf(inputOf(value, 0), &type) &&
                 opInteger(definingOp(value), "axis") == type.shape.rank - 1;
  return reduces ? inputOf(value, 0) : (MlirValue){NULL};
}

// The size of the last `count` axes together. DynamicSize unless they are static.
static int64_t trailingSize(MlirValue value, int count) {
  Tensor type;
  if (!tensorOf(value, &type) || type.shape.rank < count)
    return DynamicSize;
  return sizeOfAxes(&type.shape, type.shape.rank - count, type.shape.rank);
}

// The operand of a pad that only lengthens rows with zeros. Else the value itself.
static MlirValue beforeZeros(MlirValue value) {
  int64_t amounts[2 * MaxRank];
  if (kindOf(value) != OpPad || !isUniformly(inputOf(value, 2), 0))
    return value;
  int count = shapeValues(inputOf(value, 1), amounts, COUNT_OF(amounts));
  for (int i = 0; i < count; i++)
    if (i < count - 2 ? amounts[i] != 0 : amounts[i] < 0)
      return value;
  return count > 0 ? inputOf(value, 0) : value;
}

// A long row is summed in blocks, so that it does not drift.
static bool sumsRowsOf(MlirValue sums, MlirValue terms) {
  MlirValue parts = reducedBy(sums, OpReduceSum);
  if (mlirValueIsNull(parts) || mlirValueEqual(parts, terms))
    return !mlirValueIsNull(parts);
  MlirValue blocks = reducedBy(beforeReshape(parts), OpReduceSum);
  if (mlirValueIsNull(blocks))
    return false;
  MlirValue rows = beforeReshape(blocks);
  int64_t length = trailingSize(rows, 1);
  return length > 0 && length == trailingSize(blocks, 2) &&
         trailingSize(parts, 1) == length / trailingSize(blocks, 1) &&
         mlirValueEqual(beforeZeros(rows), terms);
}

// Skips a lower bound of just that value.
static bool skipBound(MlirValue *value, double low) {
  Clamp clamp;
  *value = perRow(*value);
  if (kindOf(*value) != OpClamp || !clampOf(definingOp(*value), &clamp) || clamp.ignoreNan ||
      clamp.min != low || clamp.max != INFINITY)
    return false;
  *value = inputOf(*value, 0);
  return true;
}

// powers / sums, or powers * reciprocal(sums) in either order.
static bool splitQuotient(MlirValue value, MlirValue *powers, MlirValue *sums) {
  if (kindOf(value) == OpDivf) {
    *powers = inputOf(value, 0);
    *sums = inputOf(value, 1);
    return true;
  }
  for (int i = 0; kindOf(value) == OpMul && i < 2; i++) {
    MlirValue inverse = perRow(inputOf(value, 1 - i));
    if (kindOf(inverse) == OpReciprocal) {
      *powers = inputOf(value, i);
      *sums = inputOf(inverse, 0);
      return true;
    }
  }
  return false;
}

static bool plainSoftmaxOf(MlirValue value, Softmax *softmax) {
  MlirValue powers, sums;
  if (!splitQuotient(value, &powers, &sums) || kindOf(powers) != OpExp ||
      kindOf(inputOf(powers, 0)) != OpSub)
    return false;
  MlirValue peak = inputOf(inputOf(powers, 0), 1);
  softmax->scores = inputOf(inputOf(powers, 0), 0);
  bool boundedSum = skipBound(&sums, 1), boundedPeak = skipBound(&peak, -FLT_MAX);
  softmax->emptyRows = boundedSum ? EmptyRowsZero : EmptyRowsNan;
  return boundedSum == boundedPeak && sumsRowsOf(sums, powers) &&
         mlirValueEqual(reducedBy(peak, OpReduceMax), softmax->scores) &&
         haveSameType(value, softmax->scores);
}

static MlirValue withoutNot(MlirValue value, bool *negated) {
  for (int i = 0; i < MostSteps && kindOf(perRow(value)) == OpLogicalNot; i++) {
    value = inputOf(perRow(value), 0);
    *negated = !*negated;
  }
  return value;
}

// Whether the test holds just where a row's scores are all -infinity or, if `negated`, elsewhere.
static bool findsEmptyRows(MlirValue test, MlirValue scores, bool negated) {
  MlirValue flags = reducedBy(test, negated ? OpReduceAny : OpReduceAll);
  if (mlirValueIsNull(flags))
    return false;
  flags = withoutNot(flags, &negated);
  return !negated && kindOf(flags) == OpEqual && mlirValueEqual(inputOf(flags, 0), scores) &&
         isUniformly(inputOf(flags, 1), -INFINITY);
}

// Exporters spell the zeros of a masked row with a select.
static bool guardedSoftmaxOf(MlirValue value, Softmax *softmax) {
  bool zeroFirst = isUniformly(inputOf(value, 1), 0), negated = !zeroFirst;
  MlirValue kept = inputOf(value, zeroFirst ? 2 : 1);
  MlirValue test = withoutNot(inputOf(value, 0), &negated);
  if ((!zeroFirst && !isUniformly(inputOf(value, 2), 0)) || !haveSameType(value, kept) ||
      !plainSoftmaxOf(kept, softmax))
    return false;
  if (negated && kindOf(test) == OpEqual && mlirValueEqual(inputOf(test, 0), kept) &&
      mlirValueEqual(inputOf(test, 1), kept)) {
    softmax->emptyRows = NanRowsZero;
    return true;
  }
  softmax->emptyRows = EmptyRowsZero;
  return findsEmptyRows(test, softmax->scores, negated);
}

bool softmaxOf(MlirValue value, Softmax *softmax) {
  softmax->shared = !hasOneUse(value);
  for (int i = 0; i < MostSteps; i++) {
    value = beforeReshape(value);
    softmax->shared |= !hasOneUse(value);
  }
  Tensor type;
  if (!tensorOf(value, &type) || type.element != ElementF32)
    return false;
  return kindOf(value) == OpSelect ? guardedSoftmaxOf(value, softmax)
                                   : plainSoftmaxOf(value, softmax);
}
