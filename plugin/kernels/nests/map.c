// Kernels that are only a program: elementwise work, copies and transposes.
#include "plugin/kernels/nests/nests.h"

void emitMap(Emitter *e, const Schedule *schedule) {
  const MapSchedule *s = &schedule->map;
  Range rows = s->splitsRows ? ownShare(e, s->rows) : upTo(s->rows);
  Range vectors = s->splitsRows ? upTo(s->vectors.count) : ownShare(e, s->vectors.count);
  Loop strip = beginChunks(e, vectors, s->stripVectors, &vectors);
  Loop row = beginPlainLoop(e, rows);
  for (Pieces p = only(s->vectors, vectors); nextPiece(e, &p);)
    finish(e, &schedule->kernel->map, (Position){row.index, p.start, s->columns, (int)p.size},
           (MlirValue){NULL});
  endPlainLoop(e, &row);
  endPlainLoop(e, &strip);
}
