// The steps from TOSA to the LLVM dialect.
#ifndef TENSORMORPH_KERNELS_PIPELINE_H
#define TENSORMORPH_KERNELS_PIPELINE_H

#include "plugin/host/passes.h"
#include "plugin/kernels/inventory.h"
#include "plugin/kernels/target.h"

typedef struct {
  PassInstance *pass;
  Settings settings;
  Inventory *inventory; // null unless a report is wanted
  const char *weightsPath;
  bool timeKernels;
} Job;

void addKernelDialects(MlirDialectRegistry registry);
void addPipelineDialects(MlirDialectRegistry registry);

// For withHeap, with a Job as the data. The first takes any op, the second a module.
bool lowerKernels(Heap *heap, MlirOperation root, void *job);
bool lowerToLlvm(Heap *heap, MlirOperation module, void *job);

#endif
