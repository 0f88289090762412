// Recipes become bytes.
#include "plugin/kernels/pack/bytes.h"
#include "test/kernels/unit/fixture.h"
#include <math.h>

static void expectElements(View view, const double *expected, int count) {
  assert(sameSize(countOf(&view.buffer->shape), count));
  void *bytes = arenaZeroed(&arena, bufferBytes(view.buffer), 1);
  writeConstant(view.buffer, bytes);
  for (int i = 0; i < count; i++)
    assert(storedReal((Stored){bytes, view.buffer->element, false}, i) == expected[i]);
}

// 3 rows of 5 columns, two rows to a step, in panels of 4 columns that are padded to 2 lanes.
static void panels(void) {
  Recipe recipe = {RecipePanels, .source = counting(ElementI8, 15), .zero = -1,
                   .panels = {.columns = 5, .width = 4, .lanes = 2, .group = 2, .run = 3}};
  static const double expected[] = {1,  6, 2,  7, 3, 8,  4, 9, 11, 0, 12, 0,
                                    13, 0, 14, 0, 5, 10, 0, 0, 15, 0, 0,  0};
  expectElements(constantFrom(&constants, &recipe, ElementI16, 24), expected, COUNT_OF(expected));
}

static void columnSums(void) {
  Recipe recipe = {RecipeColumnSums, .source = counting(ElementI8, 6), .factor = -128,
                   .panels.columns = 3};
  expectElements(constantFrom(&constants, &recipe, ElementI32, 4), (double[]){-384, -640, -896, 0},
                 4);
}

static void conversionsRoundAndWrap(void) {
  static const int32_t numbers[] = {2049, 2051, 70000, -129};
  View view = storedConstant(&constants, (Stored){numbers, ElementI32, false}, 4, false);
  expectElements(convertedConstant(&constants, &view, ElementF16),
                 (double[]){2048, 2052, INFINITY, -129}, 4);
  expectElements(convertedConstant(&constants, &view, ElementI8), (double[]){1, 3, 112, 127}, 4);
}

static void equalRecipesShareABuffer(void) {
  View source = counting(ElementF32, 8);
  Recipe recipe = {RecipePanels, .source = source, .panels = {4, 4, 4, 1, 1}}, other = recipe;
  const Buffer *first = constantFrom(&constants, &recipe, ElementF32, 8).buffer;
  other.panels.width = other.panels.lanes = 2;
  const Buffer *second = constantFrom(&constants, &other, ElementF32, 8).buffer;
  assert(first != second);
  assert(constantFrom(&constants, &recipe, ElementF32, 8).buffer == first);
  assert(constantFrom(&constants, &other, ElementF32, 8).buffer == second);
}

int main(void) {
  panels();
  columnSums();
  conversionsRoundAndWrap();
  equalRecipesShareABuffer();
  return 0;
}
