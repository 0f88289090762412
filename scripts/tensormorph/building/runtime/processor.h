// What this processor and its operating system can run.
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// `feature` is a flag of /proc/cpuinfo. TENSORMORPH_WITHOUT lists those to do without.
bool processorHas(const char *feature) __asm__("tensormorph.processor_has");

#pragma GCC visibility pop
