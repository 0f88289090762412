// Finds a softmax along the last axis, however it was spelled.
#ifndef TENSORMORPH_IR_SOFTMAX_H
#define TENSORMORPH_IR_SOFTMAX_H

#include "plugin/ir/op.h"
#include "plugin/tosa/softmax.h"

// On a tosa.matmul whose first operand is a softmax: the kernels may compute both in one.
#define ATTENTION_ATTRIBUTE "tensormorph.attention"

typedef struct {
  MlirValue scores;
  EmptyRows emptyRows;
  bool shared; // something else needs its result
} Softmax;

// Reshapes may lie between the softmax and the value.
bool softmaxOf(MlirValue value, Softmax *softmax);

// The operand of a reshape of any dialect, or of a broadcast that select(c, x, x) spells. Else the
// value itself.
MlirValue beforeReshape(MlirValue value);
MlirValue beforeBroadcast(MlirValue value);

#endif
