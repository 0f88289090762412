// Compiled code keeps its workspaces between calls, so a steady-state call allocates nothing.
// Each call borrows one that no other call is using, which makes the code safe on several threads.
#ifndef TENSORMORPH_KERNELS_POOL_H
#define TENSORMORPH_KERNELS_POOL_H

#include "plugin/ir/op.h"
#include <stdint.h>

// Replaces the workspaces' placeholders with calls. Each asks for at least `bytes`.
void borrowWorkspaces(Arena *arena, MlirOperation module, int64_t bytes);

// Defines what those calls call, once the module is in the LLVM dialect. Without memory they trap,
// or tell the `linked` runtime.
bool definePool(MlirOperation module, bool linked);

#endif
