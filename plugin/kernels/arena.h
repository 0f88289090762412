// Puts all of a function's buffers, ours and those of stock lowering, into one block of memory,
// where buffers that are never live together share their place.
#ifndef TENSORMORPH_KERNELS_ARENA_H
#define TENSORMORPH_KERNELS_ARENA_H

#include "plugin/kernels/heap.h"
#include <stdint.h>

// On the memref.alloca that stands for the arena, which the deallocation passes then leave alone.
#define ARENA_ATTRIBUTE "tensormorph.arena"

typedef struct {
  int64_t arenaBytes, peakLiveBytes; // the peak leaves out the kernels' scratch
} MemoryUse;

MemoryUse planArena(Heap *heap, MlirOperation function);

#endif
