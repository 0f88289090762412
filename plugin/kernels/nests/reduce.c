// Reductions along one axis, with the elementwise work before and after them.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/emit/lanes.h"
#include <math.h>

static MlirValue neutral(Emitter *e, const Reduction *r, int lanes) {
  Element element = r->kind == OpArgmax ? ElementI64 : r->input.element;
  if (r->kind != OpReduceMax && r->kind != OpReduceMin && r->kind != OpArgmax)
    return splat(e, element, lanes, r->kind == OpReduceProduct || r->kind == OpReduceAll);
  double worst = r->kind == OpReduceMax ? -INFINITY : INFINITY;
  if (isFloat(element))
    return splat(e, element, lanes, r->ignoreNan ? NAN : worst);
  int64_t highest = INT64_MAX >> (64 - (8 * elementBytes(element)));
  return integerSplatLike(e, splat(e, element, lanes, 0),
                          r->kind == OpReduceMax ? -highest - 1 : highest);
}

static MlirValue combine(Emitter *e, const void *reduction, MlirValue a, MlirValue b) {
  const Reduction *r = reduction;
  if (r->kind == OpReduceSum || r->kind == OpReduceProduct)
    return (r->kind == OpReduceSum ? add : multiply)(e, a, b);
  if (r->kind == OpReduceAll || r->kind == OpReduceAny)
    return binary(e, r->kind == OpReduceAll ? "arith.andi" : "arith.ori", a, b);
  return extremum(e, r->kind == OpReduceMax, r->ignoreNan, a, b);
}

// Integers in the order of the floats, with the zeros equal, and NaN last or first.
static MlirValue orderedKey(Emitter *e, MlirValue x, bool ignoreNan) {
  MlirValue bits = reinterpret(e, x, ElementI32), zero = splatLike(e, bits, 0);
  MlirValue magnitude = withInteger(e, "arith.andi", bits, INT32_MAX);
  MlirValue negated = subtract(e, zero, magnitude);
  MlirValue key = choose(e, compareInts(e, IntLess, bits, zero), negated, magnitude);
  return choose(e, compareReals(e, RealUnordered, x, x),
                splatLike(e, key, ignoreNan ? INT32_MIN : INT32_MAX), key);
}

// argmax looks for the least of the complemented keys, each packed with its place.
static MlirValue takeInput(Emitter *e, const Reduction *r, Position position, Index place,
                           int placeStep) {
  MlirValue value = evaluateInput(e, &r->input, position);
  if (r->kind != OpArgmax)
    return value;
  value = isFloat(r->input.element) ? orderedKey(e, value, r->ignoreNan)
                                    : resizeInteger(e, value, ElementI32);
  value = withInteger(e, "arith.xori", value, -1);
  return packPlace(e, value, countLanes(e, ElementI32, position.lanes, place, sized(placeStep)));
}

static MlirValue resultOf(Emitter *e, const Reduction *r, MlirValue total) {
  if (r->kind != OpArgmax)
    return total;
  return resizeInteger(e, withInteger(e, "arith.andi", total, INT32_MAX), r->place);
}

static void reduceColumns(Emitter *e, const Reduction *r, const ReductionSchedule *s) {
  Loop outer = beginPlainLoop(e, s->splitsOuter ? ownShare(e, r->outer) : upTo(r->outer));
  Range strips = s->splitsOuter ? upTo(s->strips.count) : ownShare(e, s->strips.count);
  for (Pieces p = only(s->strips, strips); nextPiece(e, &p);) {
    Position first = {outer.index, p.start, r->inner, 0}, input = first;
    int vectors = vectorsIn(e, p.size);
    MlirValue sums[ReductionSums];
    for (int v = 0; v < vectors; v++)
      sums[v] = neutral(e, r, vectorAt(e, first, p.size, v).lanes);
    Loop step = beginLoop(e, upTo(r->length), 1, sums, vectors);
    input.row = plus(e, times(e, outer.index, r->length), step.index);
    for (int v = 0; v < vectors; v++)
      sums[v] =
          combine(e, r, sums[v], takeInput(e, r, vectorAt(e, input, p.size, v), step.index, 0));
    endLoop(e, &step, sums, vectors);
    for (int v = 0; v < vectors; v++)
      sums[v] = resultOf(e, r, sums[v]);
    finishRow(e, &r->tail, first, p.size, sums);
  }
  endPlainLoop(e, &outer);
}

static void reduceRows(Emitter *e, const Reduction *r) {
  int lanes = e->settings->target->lanes;
  int64_t width = (int64_t)fmin(ReductionSums * lanes, highestOf(sizeRoundUp(r->length, lanes)));
  Loop row = beginPlainLoop(e, ownShare(e, r->outer));
  MlirValue sums[ReductionSums], blank = neutral(e, r, lanes);
  for (int v = 0; v < ReductionSums; v++)
    sums[v] = blank;
  Pieces p = carrying(pieces(r->length, width), sums, vectorsIn(e, width));
  while (nextPiece(e, &p)) {
    for (int v = 0; v < vectorsIn(e, p.size); v++) {
      Position position = vectorAt(e, (Position){row.index, p.start, r->length, 0}, p.size, v);
      MlirValue value = takeInput(e, r, position, position.column, 1);
      // This way round, the test for NaN need not wait for the last step.
      sums[v] = combine(e, r, fillLanes(e, value, position, blank), sums[v]);
    }
  }
  MlirValue total = sums[0];
  for (int v = 1; v < vectorsIn(e, width); v++)
    total = combine(e, r, total, sums[v]);
  total = resultOf(e, r, foldLanes(e, total, combine, r));
  finish(e, &r->tail, (Position){row.index, fixed(0), sized(1), 1}, total);
  endPlainLoop(e, &row);
}

void emitReduction(Emitter *e, const Schedule *schedule) {
  if (schedule->reduction.byColumns)
    reduceColumns(e, &schedule->kernel->reduction, &schedule->reduction);
  else
    reduceRows(e, &schedule->kernel->reduction);
}
