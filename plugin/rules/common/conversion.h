// The ops between some integers and a value that is made from them: casts, constant scales and
// offsets, bounds, a rounding, and ops that only move elements.
#ifndef TENSORMORPH_RULES_COMMON_CONVERSION_H
#define TENSORMORPH_RULES_COMMON_CONVERSION_H

#include "plugin/rules/common/channels.h"

enum { MostConversionOps = 32 };

// The value is clamp(round(scale * moves(source) + offset) + zero, low, high), rounded or not.
typedef struct {
  MlirValue source;
  Element element; // of the source: i8 or i32
  Channels scale, offset;
  bool rounded;
  double zero, low, high;

  MlirOperation ops[MostConversionOps]; // from the source on
  double fills[MostConversionOps];      // for a pad, as an element of the source
  int count;
  bool shared; // a value on the way has other uses
  bool pads;
} Conversion;

bool conversionTo(Arena *arena, MlirValue value, Conversion *conversion);

// Where an axis of the value is in the source, or NoAxis.
int axisInSource(const Conversion *conversion, int axis);

// The i8 that stands for zero in every channel, if the value is only scaled and shifted from there.
bool zeroPointOf(const Conversion *conversion, int64_t *zero);

// Repeats the moves on i8 elements in the source's shape.
MlirValue buildMoves(Rewriter *rewriter, const Conversion *conversion, MlirValue bytes);

#endif
