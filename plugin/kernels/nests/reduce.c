// Reductions along one axis, with the elementwise work before and after them.
#include "plugin/kernels/nests/nests.h"

#include <math.h>

static MlirValue neutral(Emitter *e, const Reduction *r, int lanes) {
  Element element = r->input.element;
  double value = r->kind == OpReduceProduct;
  if (r->kind == OpReduceMax || r->kind == OpReduceMin) {
    double limit = isFloat(element) ? INFINITY : ldexp(1, (8 * elementBytes(element)) - 1);
    value = r->kind == OpReduceMax ? -limit : limit - 1;
    if (isFloat(element) && r->ignoreNan)
      value = NAN;
  }
  return splat(e, element, lanes, value);
}

static MlirValue combine(Emitter *e, const Reduction *r, MlirValue a, MlirValue b) {
  if (r->kind == OpReduceSum || r->kind == OpReduceProduct)
    return (r->kind == OpReduceSum ? add : multiply)(e, a, b);
  return extremum(e, r->kind == OpReduceMax, r->ignoreNan, a, b);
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
      sums[v] = combine(e, r, sums[v], evaluateInput(e, &r->input, vectorAt(e, input, p.size, v)));
    endLoop(e, &step, sums, vectors);
    finishRow(e, &r->tail, first, p.size, sums);
  }
  endPlainLoop(e, &outer);
}

static void combinePiece(Emitter *e, const Reduction *r, Position first, int64_t width,
                         MlirValue *sums) {
  int lanes = e->settings->target->lanes;
  for (int v = 0; v < vectorsIn(e, width); v++) {
    Position position = vectorAt(e, first, width, v);
    MlirValue value = evaluateInput(e, &r->input, position);
    if (position.lanes < lanes) {
      int64_t mask[MaxLanes];
      for (int i = 0; i < lanes; i++)
        mask[i] = smaller(i, position.lanes);
      value = shuffle(e, value, neutral(e, r, position.lanes), mask, lanes);
    }
    sums[v] = combine(e, r, sums[v], value);
  }
}

static void reduceRows(Emitter *e, const Reduction *r) {
  int lanes = e->settings->target->lanes;
  int64_t width = (int64_t)ReductionSums * lanes, looped = r->length - (r->length % width);
  int chains = vectorsIn(e, smaller(width, r->length));
  Loop row = beginPlainLoop(e, ownShare(e, r->outer));
  MlirValue sums[ReductionSums];
  for (int v = 0; v < ReductionSums; v++)
    sums[v] = neutral(e, r, lanes);
  if (looped > 0) {
    Loop step = beginLoop(e, upTo(looped), width, sums, chains);
    combinePiece(e, r, (Position){row.index, step.index, r->length, 0}, width, sums);
    endLoop(e, &step, sums, chains);
  }
  combinePiece(e, r, (Position){row.index, fixed(looped), r->length, 0}, r->length - looped, sums);
  MlirValue total = sums[0];
  for (int v = 1; v < chains; v++)
    total = combine(e, r, total, sums[v]);
  for (int half = lanes / 2; half > 0; half /= 2) {
    MlirValue low = takeLanes(e, total, half, 0, 1);
    total = combine(e, r, low, takeLanes(e, total, half, half, 1));
  }
  finish(e, &r->tail, (Position){row.index, fixed(0), 1, 1}, total);
  endPlainLoop(e, &row);
}

void emitReduction(Emitter *e, const Schedule *schedule) {
  if (schedule->reduction.byColumns)
    reduceColumns(e, &schedule->kernel->reduction, &schedule->reduction);
  else
    reduceRows(e, &schedule->kernel->reduction);
}
