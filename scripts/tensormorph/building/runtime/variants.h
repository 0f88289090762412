// Chooses the code that this processor runs. All that comes before the choice runs on any.
#pragma once

#include "library.h"

#pragma GCC visibility push(hidden)

// Null if the processor can run none, and `whyNoVariant` then says what it lacks.
const Variant *chosenVariant(void) __asm__("tensormorph.chosen_variant");
const char *whyNoVariant(void) __asm__("tensormorph.why_no_variant");

// The same with its weights in place, or null if there is no memory for them.
const Variant *readyVariant(void) __asm__("tensormorph.ready_variant");

// Only a portable library has it, so it is called through the library's table.
Pages unpack(const Variant *variant) __asm__("tensormorph.unpack");

// For the exported functions of the model. The first gives null if the call is to do nothing.
Code *directEntry(int64_t function) __asm__("tensormorph.direct_entry");
const char *takeErrorOf(int64_t function) __asm__("tensormorph.take_error");

#pragma GCC visibility pop
