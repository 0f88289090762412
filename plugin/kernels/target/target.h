// What the kernels need to know about a machine, and how the user wants code for it.
#ifndef TENSORMORPH_KERNELS_TARGET_TARGET_H
#define TENSORMORPH_KERNELS_TARGET_TARGET_H

#include "plugin/kernels/target/costs.h"
#include <stdbool.h>

enum { MaxLanes = 16, MaxExtensions = 4 };

typedef struct {
  const char *name;
  int lanes;       // 32-bit elements in a vector register
  int narrowLanes; // in a cheaper, half as wide one, or else the same
  int registers;   // vector registers
  const Costs *costs;
  const char *extensions[MaxExtensions]; // those that a microkernel may need
  const char *features;                  // for LLVM, as a list of quoted names, or NULL
} Target;

typedef struct {
  const Target *target;
  int threads;
  bool linksThreads; // the run time then chooses their number, and `threads` is the likely one
  bool strict;       // floats must round exactly as the ops do one by one
  // The kernels will be moved out of the way of stock passes. Only then can they have prefetches
  // and dot products: stock buffer deallocation rejects those, as their effects are unknown.
  bool outlined;
  double maxConstantGrowth; // of all products' weights together, through Winograd's algorithm
  bool print;               // the kernels and their schedules, to the standard error
} Settings;

// NULL for an unknown name.
const Target *findTarget(const char *name);

// The best target for a processor. The function says whether it has a feature, by LLVM's name.
const Target *targetFor(bool (*has)(const char *feature));

bool hasExtension(const Target *target, const char *extension);

#endif
