// Gathers and scatters, a row at a time.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/emit/elementwise.h"
#include "plugin/kernels/emit/lanes.h"
#include "plugin/kernels/emit/words.h"

// Rows lie anywhere, so the processor cannot guess the next ones.
enum { RowsAhead = 4, MostFetchedLines = 8 };

// The row of the whole table for an index, counted through the batch.
static Index tableRow(Emitter *e, const Indexing *op, Index number) {
  MlirValue index = loadView(e, &op->indices, (Position){number, fixed(0), sized(1), 1});
  Index first = times(e, quotient(e, number, op->count), op->rows);
  return plus(e, first, nearestBelow(e, laneAsIndex(e, index, 0), op->rows));
}

// Rows of one element fill the lanes of a vector.
static void gatherElements(Emitter *e, const Indexing *op) {
  Loop line = beginPlainLoop(e, ownShare(e, op->batch));
  for (Pieces p = pieces(op->count, e->settings->target->lanes); nextPiece(e, &p);) {
    Position position = {line.index, p.start, op->count, (int)p.size};
    MlirValue indices = loadView(e, &op->indices, position);
    finish(e, &op->tail, position,
           lookUp(e, &op->table, times(e, line.index, op->rows), op->rows, indices));
  }
  endPlainLoop(e, &line);
}

static void fetchRow(Emitter *e, const Indexing *op, Index number) {
  if (op->table.buffer->kind == BufferCounting || !isContiguous(&op->table.layout))
    return;
  Index row = tableRow(e, op, least(e, number, fixed(sizeSub(sizeMul(op->batch, op->count), 1))));
  int64_t line = CacheLineBytes / elementBytes(op->table.buffer->element);
  for (int64_t i = 0; i < smaller(ceilDivide(typical(op->columns), line), MostFetchedLines); i++)
    prefetchView(e, &op->table, (Position){row, fixed(i * line), op->columns, 1}, false);
}

static void gatherNarrow(Emitter *e, const Indexing *op, const NarrowPanels *table) {
  int lanes = e->settings->target->lanes;
  Loop number = beginPlainLoop(e, ownShare(e, sizeMul(op->batch, op->count)));
  Index row = tableRow(e, op, number.index);
  Loop block = beginPlainLoop(e, upTo(table->depth / ScaleBlock));
  MlirValue values[ScaleBlock];
  unpackBlock(e, table, row, block.index, values);
  Position first = {number.index, times(e, block.index, ScaleBlock), op->columns, lanes};
  finishRow(e, &op->tail, first, ScaleBlock, values);
  endPlainLoop(e, &block);
  endPlainLoop(e, &number);
}

void emitGather(Emitter *e, const Schedule *schedule) {
  const Indexing *op = &schedule->indexing.op;
  if (schedule->indexing.narrow.bits) {
    gatherNarrow(e, op, &schedule->indexing.narrow);
    return;
  }
  if (sameSize(op->columns, 1)) {
    gatherElements(e, op);
    return;
  }
  Loop number = beginPlainLoop(e, ownShare(e, sizeMul(op->batch, op->count)));
  fetchRow(e, op, shifted(number.index, RowsAhead));
  Index row = tableRow(e, op, number.index);
  for (Pieces p = pieces(op->columns, e->settings->target->lanes); nextPiece(e, &p);) {
    MlirValue value = loadView(e, &op->table, (Position){row, p.start, op->columns, (int)p.size});
    finish(e, &op->tail, (Position){number.index, p.start, op->columns, (int)p.size}, value);
  }
  endPlainLoop(e, &number);
}

void emitScatter(Emitter *e, const Schedule *schedule) {
  const Indexing *op = &schedule->indexing.op;
  Operation combine = {op->combine, 2, .result = op->table.buffer->element};
  Loop number = beginPlainLoop(e, upTo(sizeMul(op->batch, op->count)));
  Index row = tableRow(e, op, number.index);
  for (Pieces p = pieces(op->columns, e->settings->target->lanes); nextPiece(e, &p);) {
    Position to = {row, p.start, op->columns, (int)p.size}, from = to;
    from.row = number.index;
    MlirValue value = loadView(e, &op->updates, from);
    if (op->combine != OpUnknown)
      value = emitElementwise(e, &combine, (MlirValue[]){loadView(e, &op->table, to), value});
    storeView(e, &op->table, to, value);
  }
  endPlainLoop(e, &number);
}
