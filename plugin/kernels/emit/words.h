// Reads narrow weights from their words, as ir/narrow.h lays them out.
#ifndef TENSORMORPH_KERNELS_EMIT_WORDS_H
#define TENSORMORPH_KERNELS_EMIT_WORDS_H

#include "plugin/kernels/emit/memory.h"
#include "plugin/kernels/ir/narrow.h"

static inline int stepsInWord(const NarrowPanels *p) { return WordBits / p->bits / p->group; }

// The factors of one of a word's steps, without their scales: f32 for a group of 1, else integers.
MlirValue unpackStep(Emitter *e, const NarrowPanels *p, MlirValue words, int step);

// As f32.
MlirValue loadScales(Emitter *e, Address address, int lanes);

// The ScaleBlock weights of one block of one column, as vectors of f32. All panels must be whole.
void unpackBlock(Emitter *e, const NarrowPanels *p, Index column, Index block, MlirValue *vectors);

#endif
