// The kind and the traits of an op in the IR.
#ifndef TENSORMORPH_IR_TRAITS_H
#define TENSORMORPH_IR_TRAITS_H

#include "plugin/tosa/ops.h"
#include <mlir-c/IR.h>
#include <stdbool.h>

// OpUnknown also for a null op.
OpKind opKind(MlirOperation op);
bool opHasTrait(MlirOperation op, int traits);

// How many leading operands are data. The rest are weights, zero points, shifts, tables or shapes.
int dataOperandCount(MlirOperation op);

#endif
