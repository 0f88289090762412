// The steps from TOSA to the LLVM dialect.
#ifndef TENSORMORPH_KERNELS_PIPELINE_H
#define TENSORMORPH_KERNELS_PIPELINE_H

#include "plugin/host/passes.h"
#include "plugin/kernels/inventory.h"
#include "plugin/kernels/llvm/globals.h"
#include "plugin/kernels/target/target.h"

typedef struct {
  PassInstance *pass;
  Settings settings;
  Inventory *inventory; // null unless a report is wanted
  WeightFiles files;
  bool timeKernels;
  bool variableSizes; // callers allocate the outputs of functions with dynamic shapes too
  bool linksRuntime;  // it gives the state, and learns when memory runs out
} Job;

void addKernelDialects(MlirDialectRegistry registry);
void addPipelineDialects(MlirDialectRegistry registry);

// The first takes any op, the second a module.
bool lowerKernels(Arena *arena, MlirOperation root, const Job *job);
bool lowerToLlvm(Arena *arena, MlirOperation module, const Job *job);

#endif
