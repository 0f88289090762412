// What the emitters need to know about a machine, and how the user wants code for it.
#ifndef TENSORMORPH_KERNELS_TARGET_H
#define TENSORMORPH_KERNELS_TARGET_H

#include <stdbool.h>

enum { MaxLanes = 16, CacheLineBytes = 64 };

typedef struct Target {
  const char *name;
  int lanes;            // 32-bit elements in a vector register
  int registers;        // vector registers
  bool fusedMultiply;   // has a fused multiply-add
  const char *features; // for LLVM, as a list of quoted names, or NULL
  const char *pairDot;  // LLVM's intrinsic that multiplies 16-bit lanes and adds pairs, or NULL
  const char *quadDot;  // the one that adds four unsigned by signed bytes to a sum, or NULL
  const struct Target *half; // the same with half as many lanes, if that is cheaper, or NULL
} Target;

typedef struct {
  const Target *target;
  int threads;
  bool strict; // floats must round exactly as the ops do one by one
  // Prefetches and dot products. Stock buffer deallocation rejects them, as their effects are
  // unknown.
  bool intrinsics;
} Settings;

// NULL for an unknown name.
const Target *findTarget(const char *name);

#endif
