// Constants as raw bytes. As nested arrays they would take minutes to get through LLVM.
#ifndef TENSORMORPH_KERNELS_GLOBALS_H
#define TENSORMORPH_KERNELS_GLOBALS_H

#include "plugin/ir/op.h"
#include "plugin/kernels/pack/pack.h"

// A path is empty if there is no such file.
typedef struct {
  const char *weightsPath;
  bool linked;
  const char *formsPath;
  Deferrals *deferrals; // null without that file
} WeightFiles;

// On buffers. A large splat becomes a buffer that is filled at run time.
void fillLargeSplats(Arena *arena, MlirOperation module);

// On buffers. Refuses more variables and constants than can lie beside the code.
bool checkStaticData(Arena *arena, MlirOperation module, bool hasWeightsFile);

// In the LLVM dialect. Constants become byte strings or, with a path, the contents of that file,
// which the symbol tensormorph.weights stands for. Unless `linked`, the assembler includes it. With
// a file of forms, the code takes the address of each constant from the table tensormorph.places.
bool flattenConstants(Arena *arena, MlirOperation module, const WeightFiles *files,
                      int64_t *stored);

#endif
