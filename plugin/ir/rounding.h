// The marks that the passes for low precision leave on ops.
#ifndef TENSORMORPH_IR_ROUNDING_H
#define TENSORMORPH_IR_ROUNDING_H

#include "plugin/tosa/rounding.h"
#include <mlir-c/IR.h>

// On the cast that widens a narrow constant, which must not be folded.
#define NARROW_ATTRIBUTE "tensormorph.narrow"

InputRounding inputRoundingOf(MlirOperation op);
void setInputRounding(MlirOperation op, InputRounding rounding);

#endif
