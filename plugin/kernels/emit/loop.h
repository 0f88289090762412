// Loops and branches: the one loop-nest builder of all kernels.
#ifndef TENSORMORPH_KERNELS_LOOP_H
#define TENSORMORPH_KERNELS_LOOP_H

#include "plugin/kernels/emit/index.h"
#include "plugin/kernels/schedule/cut.h"

typedef struct {
  Index index;
  MlirOperation op; // null if the loop runs once and was left out
  Builder around;
} Loop;

// `carried` holds the loop-carried values: the first ones, then those of the body, then the
// results.
Loop beginLoop(Emitter *e, Range range, int64_t step, MlirValue *carried, int count);
void endLoop(Emitter *e, const Loop *loop, MlirValue *carried, int count);
Loop beginPlainLoop(Emitter *e, Range range);
void endPlainLoop(Emitter *e, const Loop *loop);

// Ends with endPlainLoop.
Loop beginIf(Emitter *e, MlirValue condition);
Loop beginRareIf(Emitter *e, MlirValue condition); // whose code leaves the registers to the rest
void beginElse(Emitter *e, const Loop *branch);

// Walks the pieces of a cut. The body of
//   for (Pieces p = pieces(total, width); nextPiece(e, &p);)
// is emitted once for each width, inside a loop over the pieces that have it.
typedef struct {
  Cut cut;
  Range visited;       // which numbers
  Index number, start; // of the current piece
  int64_t size;
  int phase;
  Loop loop;
} Pieces;

static inline Pieces only(Cut cut, Range numbers) { return (Pieces){cut, .visited = numbers}; }
static inline Pieces pieces(int64_t total, int64_t width) {
  return only(cutInto(total, width), upTo(ceilDivide(total, width)));
}

bool nextPiece(Emitter *e, Pieces *p);

// Where a piece starts; the total for the number after the last.
Index pieceStart(Emitter *e, const Cut *cut, Index number);

// A loop over a range in steps of `length`. Sets `chunk` to the current part of the range.
Loop beginChunks(Emitter *e, Range range, int64_t length, Range *chunk);

#endif
