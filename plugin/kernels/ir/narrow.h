// A matrix of f32 weights that fewer bits hold exactly: bf16 numbers, or small integers times a
// scale for each block of rows.
#ifndef TENSORMORPH_KERNELS_IR_NARROW_H
#define TENSORMORPH_KERNELS_IR_NARROW_H

#include "plugin/kernels/ir/constants.h"
#include "plugin/tosa/rounding.h"

bool isByte(double value);
bool isNibble(double value);

typedef struct {
  int bits;          // of a number: 4, 8 or BfloatBits
  View numbers;      // [depth][columns]
  View scales;       // [depth / scaleRows][columns]; no buffer if there are none
  int64_t scaleRows; // a multiple of ScaleBlock
  Element scaleElement;
} Narrow;

// Null if the matrix has no such form, or its depth is no multiple of ScaleBlock.
const Narrow *narrowFormOf(Constants *constants, const View *weights, int64_t columns);

// The matrix in panels of FormWords.
typedef struct {
  int bits, group;
  int64_t depth, width, scaleRows;
  View words;  // [panel][word][column]
  View scales; // [panel][block][column]
} NarrowPanels;

NarrowPanels narrowPanels(Constants *constants, const Narrow *narrow, const Panels *panels);

static inline int64_t columnWords(const NarrowPanels *p) { return p->depth * p->bits / WordBits; }

#endif
