// What the unit tests of the kernel steps share.
#ifndef TENSORMORPH_TEST_KERNELS_FIXTURE_H
#define TENSORMORPH_TEST_KERNELS_FIXTURE_H

#include "plugin/kernels/ir/print.h"
#include "plugin/kernels/target/target.h"
#include <assert.h>

// They live until the program ends.
extern Arena arena;
extern Constants constants;

// From integers.
#define DIMS(...)                                                                                  \
  ((Dims[]){dimsFrom((int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))}[0])
Dims dimsFrom(const int64_t *sizes, int rank);

// A new symbol, from 1 to a million.
Size variable(const char *name);

Settings settingsFor(const char *target);

// An f32 or i8 constant that counts 0, 1, 2, ... and wraps around.
View counting(Element element, int64_t count);

// rows x depth by depth x columns, with nothing before or after it.
Product matmulOf(View weights, Size rows, int64_t depth, int64_t columns);

// Fails, showing both, unless the text is as expected. Frees it.
void expectText(Text *text, const char *expected);

#endif
