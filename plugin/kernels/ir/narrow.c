#include "plugin/kernels/ir/narrow.h"

#include "plugin/kernels/ir/matrix.h"
#include <math.h>
#include <string.h>

// Fewer weights stay in the cache as they are.
enum { FewestBfloats = 4096 };

static bool isCopy(const Buffer *buffer) {
  const Recipe *recipe = buffer->recipe;
  return recipe->kind == RecipeCopy && recipe->zero == 0 &&
         recipe->source.buffer->element == buffer->element;
}

// The view as it would be if the product that it reads were only its repeated factor, or the other.
// NOLINTNEXTLINE(misc-no-recursion): recipes nest at most MostTerms deep
static bool takeFactor(Constants *constants, View *view, bool repeated) {
  const Recipe *recipe = view->buffer->recipe;
  View factor = recipe->source;
  if (recipe->kind == RecipeArithmetic && recipe->op == OpMul) {
    if (isRepeated(&recipe->source) != repeated)
      factor = recipe->other;
  } else if (!isCopy(view->buffer) || !takeFactor(constants, &factor, repeated)) {
    return false;
  }
  View whole = wholeView(factor.buffer);
  view->buffer = (viewsEqual(&whole, &factor) ? whole : denseConstant(constants, &factor)).buffer;
  return true;
}

bool isByte(double value) {
  return value >= INT8_MIN && value <= INT8_MAX && value == (int)value &&
         (value != 0 || !signbit(value));
}

bool isNibble(double value) { return value >= -8 && value <= 7 && isByte(value); }

// By a strip of columns at a time, which reads as fast in either order of the source.
static bool sharesScales(const View *scales, int64_t columns, int64_t depth, int64_t *rows) {
  double previous[MostRead], values[MostRead];
  *rows = depth;
  for (int64_t first = 0; first < columns; first += MostRead) {
    Strip strip = stripOf(scales, columns, first, smaller(MostRead, columns - first));
    for (int64_t row = 0; row < depth; row++) {
      readStrip(&strip, row, values);
      if (row > 0 && memcmp(previous, values, strip.count * sizeof *values) != 0)
        *rows = known(commonDivisor(sized(*rows), sized(row)));
      if (*rows % ScaleBlock != 0)
        return false;
      memcpy(previous, values, strip.count * sizeof *values);
    }
  }
  return true;
}

static bool findScales(Constants *constants, View scales, int64_t columns, Narrow *narrow) {
  int64_t depth = known(layoutSize(&scales.layout)) / columns;
  if (!sharesScales(&scales, columns, depth, &narrow->scaleRows))
    return false;
  Dims all = {3, {sized(depth / narrow->scaleRows), sized(narrow->scaleRows), sized(columns)}},
       first = all;
  first.sizes[1] = sized(1);
  while (!sliceView(&scales, &all, (Size[3]){0}, &first))
    scales = denseConstant(constants, &scales);
  narrow->scales = scales;
  narrow->scaleElement = holdsOnly(&scales, isBfloat) ? ElementBF16 : ElementF32;
  return true;
}

static bool findIntegers(Constants *constants, const View *weights, int64_t columns,
                         Narrow *narrow) {
  View scales = *weights;
  bool scaled =
      takeFactor(constants, &narrow->numbers, false) && takeFactor(constants, &scales, true);
  narrow->bits = holdsOnly(&narrow->numbers, isNibble) ? 4 : 8;
  return (narrow->bits == 4 || holdsOnly(&narrow->numbers, isByte)) &&
         (!scaled || findScales(constants, scales, columns, narrow));
}

const Narrow *narrowFormOf(Constants *constants, const View *weights, int64_t columns) {
  int64_t count = known(layoutSize(&weights->layout));
  if (weights->buffer->element != ElementF32 || count / columns % ScaleBlock != 0 ||
      weights->buffer->recipe->terms > MostTerms - 4)
    return NULL;
  Narrow *narrow = ARENA_NEW(constants->arena, Narrow, 1);
  narrow->numbers = *weights;
  if (findIntegers(constants, weights, columns, narrow))
    return narrow;
  *narrow = (Narrow){BfloatBits, .numbers = *weights};
  return count >= FewestBfloats && holdsOnly(weights, isBfloat) ? narrow : NULL;
}

NarrowPanels narrowPanels(Constants *constants, const Narrow *narrow, const Panels *panels) {
  NarrowPanels packed = {narrow->bits, (int)panels->group,
                         known(layoutSize(&narrow->numbers.layout)) / panels->columns,
                         panels->width, .scaleRows = narrow->scaleRows};
  int64_t columns = roundUp(panels->columns, panels->lanes);
  Recipe recipe = {RecipeWords, .source = narrow->numbers, .factor = narrow->bits,
                   .panels = {panels->columns, panels->width, panels->lanes, panels->group, 1}};
  packed.words = constantFrom(constants, &recipe, ElementI32, columns * columnWords(&packed));
  if (narrow->scales.buffer) {
    recipe = (Recipe){RecipePanels, .source = narrow->scales,
                      .panels = {panels->columns, panels->width, panels->lanes, 1, 1}};
    packed.scales = constantFrom(constants, &recipe, narrow->scaleElement,
                                 columns * (packed.depth / narrow->scaleRows));
  }
  return packed;
}
