// Buffers in the IR.
#ifndef TENSORMORPH_KERNELS_EMIT_STORAGE_H
#define TENSORMORPH_KERNELS_EMIT_STORAGE_H

#include "plugin/ir/tensor.h"
#include "plugin/kernels/emit/sizes.h"
#include "plugin/kernels/ir/view.h"

#define SCRATCH_ATTRIBUTE "tensormorph.scratch"

// Start with the first three fields.
typedef struct {
  Arena *arena;
  Shapes *shapes;
  const ValueList *values;     // what origins count
  PointerMap blocks;           // to positions in `defined`
  LIST_OF(PointerMap) defined; // for each block, buffers to positions in `memrefs`
  ValueList memrefs;
  PointerMap constants; // buffers to positions in `blobs`
  LIST_OF(MlirAttribute) blobs;
} Storage;

MlirType memrefType(const Shape *shape, MlirType element);
MlirValue allocate(Shapes *shapes, const Builder *at, const Buffer *buffer);

// The buffer as a memref, put into the block at its first use there.
MlirValue bufferMemref(Storage *storage, const Builder *at, const Buffer *buffer);

// Gives the users of a value the buffer instead.
void exportBuffer(Storage *storage, const Buffer *buffer, int origin);

// A copy of a tensor, in a buffer of its own once bufferized.
MlirOperation copyTensor(const Builder *at, MlirValue tensor);

#endif
