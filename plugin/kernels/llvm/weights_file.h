// The files of a library's constants.
#ifndef TENSORMORPH_KERNELS_WEIGHTS_FILE_H
#define TENSORMORPH_KERNELS_WEIGHTS_FILE_H

#include "plugin/kernels/pack/pack.h"

typedef struct {
  const char *data;
  size_t size;
  int64_t offset; // set by writeWeights
} Weight;

// Writes them in order, each at the start of a cache line, and equal ones once. Returns the file's
// size, or -1 with errno set.
int64_t writeWeights(Arena *arena, Weight *weights, int count, const char *path);

// A Placement for each of the written weights. Returns false with errno set.
bool writeForms(const Weight *weights, int count, const Deferrals *deferrals, const char *path);

#endif
