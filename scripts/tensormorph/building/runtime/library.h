// What the runtime shares with the rest of its library, and with Python.
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)
#include "context.h"

enum { VariableSize = -1 };

// contexts.py and variants.py write these tables.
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
} Function;

typedef void Code(void);

// The code of a function.
typedef struct {
  Code *direct; // Its real type is in the header. Null if the sizes vary.
  void (*call)(void *const *arguments);
  void (*shapes)(const int64_t *inputSizes, int64_t *outputSizes); // Null if they are static.
  const char *(*takeError)(void);
} Entry;

// The code for one target.
typedef struct {
  const char *target;
  // Features of the processor, up to a null. Without the second, an earlier variant is as fast.
  const char *const *needs, *const *paysWith;
  const Entry *entries;
  const int64_t *stateBytes;
  Code *unload;
  // In a portable library: what to make of each weight, and where the code looks for the result.
  const void *placements;
  const void **places;
  int64_t weightCount;
} Variant;

typedef struct {
  void *start; // Null if there is no memory.
  size_t bytes;
} Pages;

typedef struct {
  const Function *functions;
  const Variant *const *variants;   // From the slowest to the fastest.
  Pages (*unpack)(const Variant *); // Null if the weights are stored as the code reads them.
  int64_t count, variantCount, mainIndex;
  int64_t mostPorts, mostAxes; // Of any one function.
  int64_t threads;             // As compiled.
} Library;

extern const Library library __asm__("tensormorph.library");

// Compiled code calls these.
void *currentState(void) __asm__("tensormorph.state");
_Noreturn void exhausted(void) __asm__("tensormorph.exhausted");

// Exported for Python, where each call into C costs more than all of a run's checks. The caller has
// checked the ranks and the static sizes. `data` has the inputs, then the outputs.
int64_t tensormorph_context_state_size(void);
tensormorph_status tensormorph_context_output_sizes(tensormorph_context *context, int function,
                                                    const int64_t *inputSizes,
                                                    int64_t *outputSizes);
tensormorph_status tensormorph_context_invoke(tensormorph_context *context, int function,
                                              const int64_t *inputSizes, void *const *data);
#pragma GCC visibility pop
