// For a small pass: runs its work with an arena, and turns running out of memory into an error.
#ifndef TENSORMORPH_DRIVER_GUARDED_H
#define TENSORMORPH_DRIVER_GUARDED_H

#include "plugin/host/passes.h"
#include "plugin/support/arena.h"

typedef struct {
  bool (*run)(Arena *arena, PassInstance *pass, MlirOperation root);
  bool needsModule;
} Work;

// A PassSpec's `run`, with a Work as its data. It checks the nesting first.
bool runWork(const PassSpec *spec, PassInstance *pass, MlirOperation root);

// Only the check.
bool isWithinNesting(MlirOperation root);

#endif
