// What the runtime shares with the rest of its library, and with Python.
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)
#include "context.h"

enum { VariableSize = -1 };

// contexts.py writes these tables.
typedef struct {
  const char *name;
  const int64_t *sizes;
  int64_t rank, elementBytes;
  int64_t needsDescriptor;
} Port;

typedef struct {
  const char *name;
  const Port *ports; // The inputs, then the outputs.
  int64_t inputs, outputs;
  void (*call)(void *const *arguments);
  void (*shapes)(const int64_t *inputSizes, int64_t *outputSizes); // Null if they are static.
  const char *(*takeError)(void);
} Function;

typedef struct {
  const Function *functions;
  int64_t count, mainIndex;
  int64_t mostPorts, mostAxes; // Of any one function.
  int64_t threads;             // As compiled.
} Library;

extern const Library library __asm__("tensormorph.library");

// Compiled code defines the first, and calls the others.
extern const int64_t stateBytes __asm__("tensormorph.state_bytes");
void *currentState(void) __asm__("tensormorph.state");
_Noreturn void exhausted(void) __asm__("tensormorph.exhausted");
#pragma GCC visibility pop

// For Python, where each call into C costs more than all of a run's checks. The caller has checked
// the ranks and the static sizes. `data` has the inputs, then the outputs.
int64_t tensormorph_state_size(void);
tensormorph_status tensormorph_output_sizes(tensormorph_context *context, int function,
                                            const int64_t *inputSizes, int64_t *outputSizes);
tensormorph_status tensormorph_invoke(tensormorph_context *context, int function,
                                      const int64_t *inputSizes, void *const *data);
