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

// These end with endPlainLoop.
Loop beginIfLess(Emitter *e, Index a, Index b);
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
  MlirValue *carried;
  int carriedCount;
} Pieces;

static inline Pieces only(Cut cut, Range numbers) { return (Pieces){cut, .visited = numbers}; }
static inline Pieces allPieces(Cut cut) { return only(cut, upTo(cut.count)); }
#define pieces(total, width) allPieces(cutInto(asSize(total), width))

// With values that the loops carry, as for beginLoop.
static inline Pieces carrying(Pieces p, MlirValue *values, int count) {
  p.carried = values;
  p.carriedCount = count;
  return p;
}

bool nextPiece(Emitter *e, Pieces *p);

// What the pieces with those numbers cover.
Range piecesSpan(Emitter *e, const Cut *cut, Range numbers);

// A loop over a range in steps of `length`. Sets `chunk` to the current part of the range.
Loop beginChunks(Emitter *e, Range range, Size length, Range *chunk);

#endif
