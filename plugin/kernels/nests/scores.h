// The two products of attention, on packed keys and values or on those in place.
#ifndef TENSORMORPH_KERNELS_NESTS_SCORES_H
#define TENSORMORPH_KERNELS_NESTS_SCORES_H

#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/schedule/attention.h"

// The keys or values of one matrix, as [key][element].
typedef struct {
  Address start, packed;
  Layout layout;
  int64_t elements;
} Rows;

typedef struct {
  const Attention *op;
  const AttentionTiles *tiles;
  Rows keys, values;
} Head;

// The elements of a query or a packed key, with a zero to fill the last step.
static inline int64_t paddedDepth(const Attention *op, const AttentionTiles *tiles) {
  return roundUp(op->depth, tiles->microkernel->group);
}

// If the tiles want that, packs the keys and values in the range, which starts at a panel.
Head openHead(Emitter *e, const Attention *op, const AttentionTiles *tiles, Index matrix,
              Range keys);

// These take one tile of rows, and a range of keys that starts at a panel. `scores` is where key 0
// of the first row would be, and rows lie blockKeys apart.
void multiplyKeys(Emitter *e, const Head *head, Address queries, Range keys, Address scores);

// sums = sums * the row's factor + weights x values. A row of sums is whole vectors. Queries and
// weights are in the microkernel's type.
void addValues(Emitter *e, const Head *head, Address weights, Range keys, Address factors,
               Address sums);

#endif
