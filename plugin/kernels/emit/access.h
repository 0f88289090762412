// Loads and stores through any layout. One that scatters the lanes costs an access for each.
#ifndef TENSORMORPH_KERNELS_EMIT_ACCESS_H
#define TENSORMORPH_KERNELS_EMIT_ACCESS_H

#include "plugin/kernels/emit/memory.h"

// Some lanes of one row, when a tensor is read in row-major order as rows of `columns` elements.
// The column is a multiple of the target's lane count, unless there is only one lane.
typedef struct {
  Index row, column;
  Size columns;
  int lanes;
} Position;

MlirValue loadAt(Emitter *e, Address start, const Layout *layout, Position position);
MlirValue loadView(Emitter *e, const View *view, Position position);
void prefetchView(Emitter *e, const View *view, Position position, bool toWrite);
void storeView(Emitter *e, const View *view, Position position, MlirValue vector);

// The view's elements at `first` plus each index, which is clamped below `count`.
MlirValue lookUp(Emitter *e, const View *view, Index first, Size count, MlirValue indices);

// The position's lanes of the value, then those of the filler.
MlirValue fillLanes(Emitter *e, MlirValue value, Position position, MlirValue filler);

#endif
