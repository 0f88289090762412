#include "plugin/kernels/emit/loop.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static Loop beginSteps(Emitter *e, Range range, Size step, MlirValue *carried, int count) {
  Loop loop = {.index = range.begin, .around = e->at};
  Size length = sizeSub(range.end.constant, range.begin.constant);
  if (range.begin.value.ptr == range.end.value.ptr && atMost(1, length) && atMost(length, step))
    return loop;
  MlirValue bounds[3];
  bounds[0] = indexValue(e, range.begin);
  bounds[1] = indexValue(e, range.end);
  bounds[2] = indexValue(e, fixed(sizeMax(step, 1)));
  MlirOperationState state = mlirOperationStateGet(stringRef("scf.for"), e->at.location);
  mlirOperationStateAddOperands(&state, 3, bounds);
  MlirBlock body = mlirBlockCreate(1, &e->i64, &e->at.location);
  for (int i = 0; i < count; i++) {
    MlirType type = mlirValueGetType(carried[i]);
    mlirOperationStateAddOperands(&state, 1, &carried[i]);
    mlirOperationStateAddResults(&state, 1, &type);
    carried[i] = mlirBlockAddArgument(body, type, e->at.location);
  }
  // The emitters unroll what pays. More would only cost compile time and instruction cache.
  MlirNamedAttribute hint = named(
      e->context, "loop_annotation",
      mlirAttributeParseGet(e->context, stringRef("#llvm.loop_annotation<vectorize = <disable "
                                                  "= true>, unroll = <disable = true>>")));
  mlirOperationStateAddAttributes(&state, 1, &hint);
  loop.op = enterOp(&e->at, &state, body, 1);
  loop.index = indexOf(mlirBlockGetArgument(body, 0));
  return loop;
}

Loop beginLoop(Emitter *e, Range range, int64_t step, MlirValue *carried, int count) {
  return beginSteps(e, range, sized(step), carried, count);
}

void endLoop(Emitter *e, const Loop *loop, MlirValue *carried, int count) {
  if (mlirOperationIsNull(loop->op))
    return;
  buildOp(&e->at, "scf.yield", (MlirType){NULL}, carried, count, NULL, 0);
  e->at = loop->around;
  for (int i = 0; i < count; i++)
    carried[i] = mlirOperationGetResult(loop->op, i);
}

Loop beginPlainLoop(Emitter *e, Range range) { return beginLoop(e, range, 1, NULL, 0); }

void endPlainLoop(Emitter *e, const Loop *loop) { endLoop(e, loop, NULL, 0); }

Loop beginIf(Emitter *e, MlirValue condition) {
  Loop branch = {.around = e->at};
  MlirOperationState state = mlirOperationStateGet(stringRef("scf.if"), e->at.location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  branch.op = enterOp(&e->at, &state, mlirBlockCreate(0, NULL, NULL), 2);
  return branch;
}

Loop beginIfLess(Emitter *e, Index a, Index b) {
  enum { SignedLess = 2 };
  if (a.value.ptr == b.value.ptr && atMost(sizeAdd(a.constant, 1), b.constant))
    return (Loop){.around = e->at};
  MlirValue operands[] = {indexValue(e, a), {NULL}};
  operands[1] = indexValue(e, b);
  return beginIf(e, emitWith(e, "arith.cmpi", mlirIntegerTypeGet(e->context, 1), operands, 2,
                             integerAttribute(e, "predicate", 64, SignedLess)));
}

Loop beginRareIf(Emitter *e, MlirValue condition) {
  MlirValue operands[] = {condition, emitConstant(e, mlirBoolAttrGet(e->context, false))};
  Attribute surely = {"prob", mlirFloatAttrDoubleGet(e->context, mlirF64TypeGet(e->context), 1)};
  return beginIf(e, emitWith(e, "llvm.intr.expect.with.probability", mlirValueGetType(condition),
                             operands, 2, surely));
}

void beginElse(Emitter *e, const Loop *branch) {
  buildOp(&e->at, "scf.yield", (MlirType){NULL}, NULL, 0, NULL, 0);
  e->at.block = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(branch->op, 1), e->at.block);
}

Loop beginChunks(Emitter *e, Range range, Size length, Range *chunk) {
  Loop loop = beginSteps(e, range, length, NULL, 0);
  *chunk = (Range){loop.index, least(e, shifted(loop.index, length), range.end)};
  return loop;
}

static Index pieceStart(Emitter *e, const Cut *cut, Index number) {
  if (sameSize(cut->wideCount, cut->count))
    return times(e, number, cut->width);
  Index wide = times(e, least(e, number, fixed(cut->wideCount)), cut->width - cut->narrowWidth);
  return plus(e, wide, times(e, number, cut->narrowWidth));
}

static Index movedBack(Emitter *e, const Cut *cut, Index start) {
  return cut->overlaps ? least(e, start, fixed(sizeSub(cut->total, cut->narrowWidth))) : start;
}

Range piecesSpan(Emitter *e, const Cut *cut, Range numbers) {
  Index begin = movedBack(e, cut, pieceStart(e, cut, numbers.begin));
  Index end = pieceStart(e, cut, numbers.end);
  return (Range){begin, isKnown(cut->total) ? end : least(e, end, fixed(cut->total))};
}

bool nextPiece(Emitter *e, Pieces *p) {
  endLoop(e, &p->loop, p->carried, p->carriedCount);
  if (p->cut.ragged)
    e->ragged = false;
  while (p->phase < 2) {
    bool narrow = p->phase++ == 1;
    Size first = narrow ? p->cut.wideCount : sized(0),
         end = narrow ? p->cut.count : p->cut.wideCount;
    if (sameSize(first, end))
      continue;
    Range range = p->visited;
    if (!sameSize(first, 0))
      range.begin = greatest(e, range.begin, fixed(first));
    if (!sameSize(end, p->cut.count))
      range.end = least(e, range.end, fixed(end));
    p->loop = beginLoop(e, range, 1, p->carried, p->carriedCount);
    p->size = narrow ? p->cut.narrowWidth : p->cut.width;
    p->number = sameSize(sizeSub(end, first), 1) ? fixed(first) : p->loop.index;
    p->start = shifted(times(e, p->number, p->size), sizeMul(first, p->cut.width - p->size));
    if (narrow)
      p->start = movedBack(e, &p->cut, p->start);
    e->ragged |= narrow && p->cut.ragged;
    return true;
  }
  return false;
}
