// Constants as raw bytes. As nested arrays they would take minutes to get through LLVM.
#ifndef TENSORMORPH_KERNELS_GLOBALS_H
#define TENSORMORPH_KERNELS_GLOBALS_H

#include "plugin/ir/op.h"

// In the LLVM dialect. They become byte strings or, with a path, the contents of that file, which
// the assembler then includes.
bool flattenConstants(Arena *arena, MlirOperation module, const char *path);

#endif
