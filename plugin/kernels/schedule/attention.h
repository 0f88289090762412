// Attention with a running softmax, which never holds more scores than those of one tile of rows
// and one block of keys. From the outside in:
//   matrices  whose keys and values are packed once
//   blocks    of rows, which keep their sums while they meet
//   blocks    of keys, which stay in the cache for all the
//   tiles     of rows: their scores, their weights, and the weighted values
// A few rows do not repay the packing. They go one by one, and read keys and values where they lie.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_ATTENTION_H
#define TENSORMORPH_KERNELS_SCHEDULE_ATTENTION_H

#include "plugin/kernels/ir/kernel.h"
#include "plugin/kernels/schedule/tiling.h"

enum { FewestPackedRows = 4 };

typedef struct {
  const Microkernel *microkernel;
  int64_t tileRows, blockTiles;
  int64_t panelWidth, blockKeys; // the second is a multiple of the first
  bool packs;
} AttentionTiles;

typedef struct {
  AttentionTiles many, few; // the number of rows chooses, when the code runs if it is variable
} AttentionSchedule;

AttentionSchedule scheduleAttention(const Settings *settings, const Attention *a, int threads);

#endif
