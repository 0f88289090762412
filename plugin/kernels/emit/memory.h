// Loads and stores, by address or through a view.
#ifndef TENSORMORPH_KERNELS_MEMORY_H
#define TENSORMORPH_KERNELS_MEMORY_H

#include "plugin/kernels/emit/vector.h"

typedef struct {
  MlirValue base;
  int64_t offset; // in elements
  Element element;
} Address;

// Some lanes of one row, when a tensor is read in row-major order as rows of `columns` elements.
// The column is a multiple of the target's lane count, unless there is only one lane.
typedef struct {
  Index row, column;
  int64_t columns;
  int lanes;
} Position;

// Where the view's first element is.
Address viewAddress(Emitter *e, const View *view);

// From here on, the view's first element is at `pointer`.
void bindView(Emitter *e, const View *view, MlirValue pointer);

// Room for `count` elements that only this thread of this kernel uses, aligned to a cache line.
Address scratch(Emitter *e, Element element, int64_t count);

Address advance(Emitter *e, Address address, Index elements);
static inline Address displaced(Address address, int64_t elements) {
  return (Address){address.base, address.offset + elements, address.element};
}
MlirValue pointerTo(Emitter *e, Address address);

MlirValue load(Emitter *e, Address address, int lanes);
MlirValue loadSplat(Emitter *e, Address address, int lanes);
void store(Emitter *e, Address address, MlirValue vector);
void prefetch(Emitter *e, Address address, bool toWrite);

// These take any layout. One that scatters the lanes costs an access for each.
MlirValue loadAt(Emitter *e, Address start, const Layout *layout, Position position);
MlirValue loadView(Emitter *e, const View *view, Position position);
void prefetchView(Emitter *e, const View *view, Position position, bool toWrite);
void storeView(Emitter *e, const View *view, Position position, MlirValue vector);

#endif
