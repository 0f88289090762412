// What the rules of the infer step share.
#ifndef TENSORMORPH_KERNELS_INFER_WALKER_H
#define TENSORMORPH_KERNELS_INFER_WALKER_H

#include "plugin/kernels/infer/infer.h"

// A symbol of the function. It may turn out to equal an expression in the others.
typedef struct {
  Size symbol, value;
} Unknown;

typedef struct {
  Shapes *shapes;
  Arena *arena;
  Contract *contract;
  MlirOperation op; // the current one
  bool strict;      // sizes that meet must be equal
  LIST_OF(Unknown) unknowns;
  MlirAttribute axes; // the affine map of tensormorph.sizes, or null
  PointerMap seen;    // requirements and counts
  PointerMap opaque;  // loops whose tensors change their shapes
  int restartsLeft;
  bool restart;
} Walker;

// Makes the function's symbols, and the requirements on each alone.
bool declareSymbols(Walker *w);

// Gives the arguments their shapes, from the symbols' current values.
void shapeArguments(Walker *w);

Size addSymbol(Shapes *shapes, Symbol symbol, Source source);
// For the check that no tensor is too large.
void noteTensor(Walker *w, MlirValue tensor, const Dims *dims);

// The text lasts as long as the arena. Frees the original.
const char *keepText(Arena *arena, Text *text);

void requireAtMost(Walker *w, Size low, Size high);

// Two sizes that a valid program has equal. Gives the one to go on with.
Size meet(Walker *w, Size a, Size b);

// The shape of the current op's first result. It may fail.
typedef bool ShapeRule(Walker *w, Dims *result);
ShapeRule *tosaRule(MlirOperation op);
ShapeRule *upstreamRule(MlirOperation op);
ShapeRule sameShape, broadcastShape;

// For an op on integers that are sizes.
bool inferScalar(Walker *w, Size *value);

bool operandDims(const Walker *w, int operand, Dims *dims);

#endif
