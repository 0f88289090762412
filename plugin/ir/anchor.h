// An anchor is an op that can absorb its neighbours: one of the four convolutions, or a matmul with
// a constant operand. This is one view of their five weight layouts.
#ifndef TENSORMORPH_IR_ANCHOR_H
#define TENSORMORPH_IR_ANCHOR_H

#include "plugin/ir/elements.h"
#include "plugin/ir/traits.h"

enum { BiasOperand = 2, InputZeroPointOperand = 3 };

typedef struct {
  MlirOperation op;
  OpKind kind;
  int inputOperand, weightOperand;
  Element element;          // of the result
  bool hasWeights, hasBias; // as constants that can be read
  Constant weights, bias;
} Anchor;

// Weight i belongs to channel i / inner % count.
typedef struct {
  int64_t inner, count;
} WeightAxis;

bool isAnchor(MlirOperation op);
bool anchorOf(MlirOperation op, Anchor *anchor);

// The weights that go with one axis of the result or the input; false if none do.
// NoAxis stands for all weights as one channel.
bool weightAxisOfResult(const Anchor *anchor, int axis, WeightAxis *weightAxis);
bool weightAxisOfInput(const Anchor *anchor, int axis, WeightAxis *weightAxis);

// The axis that holds the channels, in the input and in the result.
int anchorChannelAxis(const Anchor *anchor);
// The largest magnitude in each channel; not finite if a weight is not.
double *weightPeaks(Arena *arena, const Constant *weights, WeightAxis axis);

// Writes weights times one factor for each channel. `scaled` may be the weights' own bytes.
void scaleWeights(Arena *arena, const Elements *scaled, const Constant *weights, WeightAxis axis,
                  const double *factors);

#endif
