// Changes to the IR that let kernels take more of it. They come between inference and reading.
#ifndef TENSORMORPH_KERNELS_EMIT_CELLS_H
#define TENSORMORPH_KERNELS_EMIT_CELLS_H

#include "plugin/kernels/infer/infer.h"

// The accesses that read/read.h describes. Only the read step can take them, so the tensor must
// have a kernel type. The contents are `fleeting` if nothing reads them from the cell again.
MlirValue readFromCell(const Builder *at, MlirValue cell, MlirType tensor, bool fleeting);
MlirValue writeToCell(const Builder *at, MlirValue tensor, MlirValue cell);

// The tensors that an scf.for carries move into cells, where they are neither allocated nor, if
// only a part changes, copied for each step.
void carryInCells(Shapes *shapes, MlirOperation loop);

#endif
