// Stock shape inference, carried through the elementwise ops of other dialects.
#ifndef TENSORMORPH_IR_INFERENCE_H
#define TENSORMORPH_IR_INFERENCE_H

#include "plugin/host/passes.h"
#include "plugin/ir/tensor.h"

#define SHAPE_INFERENCE "tosa-infer-shapes"

// Refines a value's type. Ops of other dialects keep the one that they were verified with, through
// a cast before `following`.
void pinValue(MlirValue value, const Tensor *pinned, MlirOperation following);

// For a func.func.
bool inferShapes(PassInstance *pass, MlirOperation function);

#endif
