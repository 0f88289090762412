// Puts all of a function's buffers, ours and those of stock lowering, into one block of memory,
// where buffers that are never live together share their place.
#ifndef TENSORMORPH_KERNELS_WORKSPACE_H
#define TENSORMORPH_KERNELS_WORKSPACE_H

#include "plugin/ir/op.h"
#include <stdint.h>

// On the memref.alloca that stands for the workspace, which the deallocation passes then leave
// alone.
#define WORKSPACE_ATTRIBUTE "tensormorph.workspace"

// The pool keeps these first bytes for itself.
enum { WorkspaceHeaderBytes = 64 };

// Of the buffers of known size.
typedef struct {
  int64_t workspaceBytes, peakLiveBytes; // the peak leaves out the kernels' scratch
  bool grows;                            // with buffers of variable size
} MemoryUse;

MemoryUse planWorkspace(Arena *arena, MlirOperation function);

#endif
