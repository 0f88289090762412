// The figures of a processor that fusing and scheduling weigh.
#ifndef TENSORMORPH_KERNELS_TARGET_COSTS_H
#define TENSORMORPH_KERNELS_TARGET_COSTS_H

#include <stdint.h>

enum { CacheLineBytes = 64 };

typedef struct {
  // One core, in vectors.
  double multiplyAddsPerCycle, loadsPerCycle, multiplyAddLatencyCycles;
  double twoStageDotSteps; // what a step of pmaddubsw takes, over one of pmaddwd
  double panelLoadCycles;  // extra for a vector of weights, which comes from further than the rows
  double memoryBytesPerCycle;
  double unhiddenShare; // of the shorter of arithmetic and memory time, when the two overlap

  // Waking the other threads costs about as much as this many flops or bytes take.
  double wakeFlops, wakeBytes;
  int64_t streamedAheadBytes; // how far ahead weights that are read once are asked for
  int64_t prefetchReachBytes; // how far a core fetches beyond what it touches

  // The first-level cache.
  int64_t gatheredLines;     // that stay in it while a transposing kernel comes back for each row
  int64_t timelyWeightBytes; // fewer arrive in time without being asked for

  // Shares of the second-level cache.
  int64_t panelGroupBytes;                  // weights that every tile of a block meets
  int64_t cachedWeightBytes;                // weights that survive from one block to the next
  int64_t smallStageBytes, largeStageBytes; // staged input, with weights that do and that do not
  int64_t smallPatchBytes, largePatchBytes; // Winograd's transformed input, likewise
  int64_t cachedInputBytes; // input in place that survives from one group to the next
  int64_t fetchedRowBytes;  // the longest rows that a tile fetches for the next one

  // A share of the last-level cache: input in place that every group of panels meets.
  int64_t inputBlockBytes;

  // A chain reads its weights again for each row, and its tiles are no wider than a row.
  int64_t smallestChainedBytes, largestChainWeightBytes, narrowestChainPixels;

  double transformCycles;   // Winograd: for one point of one vector of channels
  double winogradTimeShare; // it must take less than this share of the direct time
} Costs;

#endif
