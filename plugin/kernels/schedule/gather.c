#include "plugin/kernels/schedule/gather.h"

static int64_t rowsOf(const Indexing *op) {
  return known(layoutSize(&op->table.layout)) / known(op->columns);
}

static View transposedTable(Constants *constants, const Indexing *op) {
  View table = op->table;
  while (!transposeView(&table, &(Dims){2, {sized(rowsOf(op)), op->columns}}, (int64_t[]){1, 0}))
    table = denseConstant(constants, &table);
  return table;
}

static bool hasBfloatPairs(const ProductSchedule *s) {
  return s->packed.buffer->element == ElementBF16 && isMultiple(depthOf(&s->product), ScaleBlock) &&
         s->run % 2 == 0;
}

bool sharePanels(Constants *constants, const ProductSchedule *s, IndexingSchedule *gather) {
  const Product *p = &s->product;
  Indexing *op = &gather->op;
  if (!s->packed.buffer || p->weights.buffer->element != ElementF32 ||
      !isMultiple(p->columns, s->packedWidth) || !sameSize(op->columns, depthOf(p)) ||
      !sameSize(layoutSize(&op->table.layout), weightCount(p)))
    return false;
  bool plain = s->packed.buffer->element == ElementF32;
  View table = transposedTable(constants, op);
  if ((!plain && !s->narrow.bits && !(hasBfloatPairs(s) && holdsOnly(&table, isBfloat))) ||
      !holdSameValues(&table, &p->weights))
    return false;
  if (!plain) {
    gather->narrow = s->narrow.bits ? s->narrow
                                    : (NarrowPanels){BfloatBits, 2, known(depthOf(p)),
                                                     s->packedWidth, .words = s->packed};
    return true;
  }
  op->table = s->packed;
  op->table.layout =
      stridedLayout(sizeDiv(p->columns, s->packedWidth), sizeMul(depthOf(p), s->packedWidth));
  appendDigit(&op->table.layout, s->packedWidth, 1);
  appendDigit(&op->table.layout, depthOf(p), s->packedWidth);
  return true;
}

// Panels of one column are the table's own rows.
void keepTableNarrow(Constants *constants, IndexingSchedule *gather) {
  const Indexing *op = &gather->op;
  View table = transposedTable(constants, op);
  const Narrow *narrow = narrowFormOf(constants, &table, rowsOf(op));
  if (narrow)
    gather->narrow = narrowPanels(constants, narrow, &(Panels){rowsOf(op), 1, 1, 1, 1});
}
