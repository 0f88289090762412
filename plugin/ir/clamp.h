// Clamps, as ops and as attributes fused into a convolution or matmul.
#ifndef TENSORMORPH_IR_CLAMP_H
#define TENSORMORPH_IR_CLAMP_H

#include "plugin/tosa/clamp.h"
#include <mlir-c/IR.h>

// Reads a tosa.clamp. False also for i64 and ElementOther, whose bounds a double may not hold.
bool clampOf(MlirOperation op, Clamp *clamp);

// Whether the op claims a fused activation, even one that fusedClampOf cannot read.
bool hasFusedActivation(MlirOperation op);
bool fusedClampOf(MlirOperation op, Clamp *clamp);
void setFusedClamp(MlirOperation op, const Clamp *clamp);
void removeFusedClamp(MlirOperation op);

MlirAttribute clampBound(MlirType elementType, double bound);

#endif
