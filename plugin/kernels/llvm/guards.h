// Keeps compiled code inside its buffers and away from traps, whatever its inputs hold. A bad index
// or divisor is replaced by a harmless one, and the calling thread can ask what went wrong.
#ifndef TENSORMORPH_KERNELS_GUARDS_H
#define TENSORMORPH_KERNELS_GUARDS_H

#include "plugin/ir/op.h"

typedef struct {
  LIST_OF(char) messages; // one after the other, each with its terminator
  LIST_OF(MlirStringRef) publicNames;
} Guards;

// For TOSA with signless types.
void guardOperands(Arena *arena, MlirOperation module, Guards *guards);

// Defines `const char *tensormorph_error_F(void)` for each public function F, in the LLVM dialect.
bool defineErrorFunctions(MlirOperation module, const Guards *guards);

#endif
