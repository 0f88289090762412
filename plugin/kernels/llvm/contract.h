// For a function f whose callers allocate outputs of variable size, defines
//   void tensormorph_shapes_f(const int64_t *inputDims, int64_t *outputDims)
// It notes the first requirement that the inputs' sizes miss, as the guards do.
#ifndef TENSORMORPH_KERNELS_LLVM_CONTRACT_H
#define TENSORMORPH_KERNELS_LLVM_CONTRACT_H

#include "plugin/kernels/infer/infer.h"
#include "plugin/kernels/llvm/guards.h"

// False, with an error, if a result's shape does not follow from the inputs'.
bool defineShapeFunction(Shapes *shapes, const Contract *contract, Guards *guards);

#endif
