// Keeps compiled code inside its buffers and away from traps, whatever its inputs hold. A bad index
// or divisor is replaced by a harmless one, and the calling thread can ask what went wrong.
#ifndef TENSORMORPH_KERNELS_GUARDS_H
#define TENSORMORPH_KERNELS_GUARDS_H

#include "plugin/ir/op.h"

// Start with the module.
typedef struct {
  MlirOperation module;
  LIST_OF(char) messages; // one after the other, each with its terminator
  LIST_OF(MlirStringRef) publicNames;
} Guards;

// For TOSA with signless types.
void guardOperands(Arena *arena, Guards *guards);

// Makes the message the thread's error if an i1 is true, and there is none yet.
void noteIf(Arena *arena, Guards *guards, const Builder *at, MlirValue failed, const char *message);

// Defines `const char *tensormorph_error_F(void)` for each public function F, in the LLVM dialect.
bool defineErrorFunctions(const Guards *guards);

#endif
