// The limits of docs/limits.md. Past one, a pass refuses before it does any work.
#ifndef TENSORMORPH_IR_LIMITS_H
#define TENSORMORPH_IR_LIMITS_H

#include "plugin/ir/op.h"

enum {
  MostNesting = 256,     // of regions, and of the parts of an attribute, type or location
  MostPartBits = 24,     // parts in one of those, written out
  MostAxes = 64,         // of a tensor
  MostElementBits = 36,  // elements of a tensor
  MostWindowBits = 31,   // a window's size, stride, dilation or padding
  MostRepeatedBits = 32, // bytes that repeated weights take when they are written out
  MostWorkspaceBits = 38,
  MostStaticBytes = 2000 * 1000 * 1000, // code reaches them with 32-bit offsets
};

// For every pass that walks the graph.
bool checkNesting(Arena *arena, MlirOperation root);

// For code generation.
bool checkSizes(Arena *arena, MlirOperation root);

// Of a ranked tensor or buffer. An open size counts as 1, and an element as at least a byte.
double bytesOfType(MlirType type);

#endif
