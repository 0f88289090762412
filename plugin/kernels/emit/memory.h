// Addresses, and loads and stores at them.
#ifndef TENSORMORPH_KERNELS_MEMORY_H
#define TENSORMORPH_KERNELS_MEMORY_H

#include "plugin/kernels/emit/vector.h"

typedef struct {
  MlirValue base;
  Size offset; // in elements
  Element element;
} Address;

// Where the view's first element is.
Address viewAddress(Emitter *e, const View *view);

// From here on, the view's first element is at `pointer`.
void bindView(Emitter *e, const View *view, MlirValue pointer);

// Room for `count` elements that only this thread of this kernel uses, aligned to a cache line.
Address scratch(Emitter *e, Element element, Size count);

Address advance(Emitter *e, Address address, Index elements);
static inline Address displaceAddress(Address address, Size elements) {
  return (Address){address.base, sizeAdd(address.offset, elements), address.element};
}
#define displaced(address, elements) displaceAddress(address, asSize(elements))
static inline Address addressOf(MlirValue pointer, Element element) {
  return (Address){pointer, .element = element};
}
MlirValue pointerTo(Emitter *e, Address address);

MlirValue load(Emitter *e, Address address, int lanes);
MlirValue loadSplat(Emitter *e, Address address, int lanes);
void store(Emitter *e, Address address, MlirValue vector);
void prefetch(Emitter *e, Address address, bool toWrite);

// These take the lanes that the mask has, from consecutive elements. The others load as zeros.
MlirValue loadMasked(Emitter *e, Address address, MlirValue mask);
void storeMasked(Emitter *e, Address address, MlirValue vector, MlirValue mask);

// A lane from each address.
MlirValue loadScattered(Emitter *e, const Address *addresses, int lanes);

#endif
