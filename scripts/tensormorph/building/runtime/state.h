// The memory that a model keeps between calls.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

int64_t stateBytes(void) __asm__("tensormorph.state_size");

// Zeros. Gives a null pointer if the model has no state, or there is no memory.
void *newState(void) __asm__("tensormorph.new_state");
void freeState(void *state) __asm__("tensormorph.free_state");

// That of the calls without a context.
void *sharedState(void) __asm__("tensormorph.shared_state");

#pragma GCC visibility pop
