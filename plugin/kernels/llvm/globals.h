// Constants as raw bytes. As nested arrays they would take minutes to get through LLVM.
#ifndef TENSORMORPH_KERNELS_GLOBALS_H
#define TENSORMORPH_KERNELS_GLOBALS_H

#include "plugin/ir/op.h"

// On buffers. A large splat becomes a buffer that is filled at run time.
void fillLargeSplats(Arena *arena, MlirOperation module);

// On buffers. Refuses more variables and constants than can lie beside the code.
bool checkStaticData(Arena *arena, MlirOperation module, bool hasWeightsFile);

// In the LLVM dialect. Constants become byte strings or, with a path, the contents of that file,
// which the symbol tensormorph.weights stands for. Unless `linked`, the assembler includes it.
bool flattenConstants(Arena *arena, MlirOperation module, const char *path, bool linked,
                      int64_t *stored);

#endif
