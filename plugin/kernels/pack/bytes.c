#include "plugin/kernels/pack/bytes.h"

#include "plugin/kernels/ir/matrix.h"
#include "plugin/kernels/ir/narrow.h"
#include "plugin/kernels/ir/spills.h"
#include "plugin/kernels/pack/filters.h"
#include <assert.h>
#include <string.h>

enum { Taps = 9 };

// Where a recipe's elements go.
typedef struct {
  void *bytes;
  Element element;
  double zero;
} Output;

static void put(const Output *out, int64_t index, int64_t step, const double *values, int count) {
  if (out->element == ElementF32) {
    for (int i = 0; i < count; i++)
      ((float *)out->bytes)[index + (i * step)] = (float)(values[i] - out->zero);
    return;
  }
  for (int i = 0; i < count; i++)
    storeReal(out->bytes, out->element, index + (i * step), values[i] - out->zero);
}

static void writeElements(const Buffer *buffer, void *bytes) {
  int64_t total = known(countOf(&buffer->shape)), offsets[MostRead];
  double values[MostRead];
  for (int64_t first = 0; first < total; first += MostRead) {
    int count = (int)smaller(MostRead, total - first);
    for (int i = 0; i < count; i++)
      offsets[i] = first + i;
    readConstant(buffer, offsets, count, values);
    put(&(Output){bytes, buffer->element, 0}, first, 1, values, count);
  }
}

static void writePanels(const Output *out, const View *source, const Panels *p) {
  int64_t depth = known(layoutSize(&source->layout)) / p->columns,
          paddedRun = roundUp(p->run, p->group);
  int64_t columnElements = depth / p->run * paddedRun;
  double values[MostRead];
  for (int64_t first = 0; first < p->columns; first += p->width) {
    Strip strip = stripOf(source, p->columns, first, smaller(p->width, p->columns - first));
    int64_t stepElements = roundUp(strip.count, p->lanes) * p->group;
    for (int64_t row = 0; row < depth; row++) {
      int64_t slot = (row / p->run * paddedRun) + (row % p->run);
      readStrip(&strip, row, values);
      put(out, (first * columnElements) + (slot / p->group * stepElements) + (slot % p->group),
          p->group, values, strip.count);
    }
  }
}

static void leaveOutSpills(int8_t *weights, int64_t count) {
  for (int64_t i = 0; i < count; i += 2)
    if (couldSaturate(weights[i], weights[i + 1]))
      weights[i + 1] = 0;
}

static uint32_t fieldOf(double value, int bits) {
  if (bits != BfloatBits)
    return (uint32_t)(int32_t)value & ((1U << bits) - 1);
  float single = (float)value;
  uint32_t whole = 0;
  memcpy(&whole, &single, sizeof whole);
  return whole >> BfloatBits;
}

static void writeWords(uint32_t *words, const Recipe *recipe) {
  const Panels *p = &recipe->panels;
  int bits = (int)recipe->factor;
  int64_t depth = known(layoutSize(&recipe->source.layout)) / p->columns;
  double values[MostRead];
  for (int64_t first = 0; first < p->columns; first += p->width) {
    Strip strip =
        stripOf(&recipe->source, p->columns, first, smaller(p->width, p->columns - first));
    for (int64_t row = 0; row < depth; row++) {
      uint32_t *to = words + (first * depth * bits / WordBits) +
                     (row * bits / WordBits * roundUp(strip.count, p->lanes));
      int position = fieldPosition(bits, (int)p->group, row);
      readStrip(&strip, row, values);
      for (int i = 0; i < strip.count; i++)
        to[i] |= fieldOf(values[i], bits) << position;
    }
  }
}

// The sums wrap around, as those of the kernel do.
static void writeColumnSums(uint32_t *sums, const Recipe *recipe) {
  int64_t columns = recipe->panels.columns,
          depth = known(layoutSize(&recipe->source.layout)) / columns;
  double values[MostRead];
  for (int64_t first = 0; first < columns; first += MostRead) {
    Strip strip = stripOf(&recipe->source, columns, first, smaller(MostRead, columns - first));
    for (int64_t row = 0; row < depth; row++) {
      readStrip(&strip, row, values);
      for (int i = 0; i < strip.count; i++)
        sums[first + i] += (uint32_t)(recipe->factor * (int64_t)values[i]);
    }
  }
}

static void writeWinograd(const Output *out, const Recipe *recipe) {
  const Panels *p = &recipe->panels;
  FilterTransform transform = filterTransform((Points){recipe->outputs, !isFloat(out->element)});
  int64_t channels = known(layoutSize(&recipe->source.layout)) / p->columns / Taps;
  int count = patchPoints(recipe->outputs);
  double rows[Taps][MostRead], taps[Taps], points[MaxPoints * MaxPoints];
  for (int64_t first = 0; first < p->columns; first += p->width) {
    Strip strip =
        stripOf(&recipe->source, p->columns, first, smaller(p->width, p->columns - first));
    int64_t padded = roundUp(strip.count, p->lanes);
    for (int64_t channel = 0; channel < channels; channel++) {
      for (int tap = 0; tap < Taps; tap++)
        readStrip(&strip, (tap * channels) + channel, rows[tap]);
      int64_t start = (first * channels * count) + (channel / p->group * padded * p->group) +
                      (channel % p->group);
      for (int column = 0; column < strip.count; column++) {
        for (int tap = 0; tap < Taps; tap++)
          taps[tap] = rows[tap][column] - (double)recipe->zero;
        transformFilter(&transform, taps, points);
        put(out, start + (column * p->group), channels * padded, points, count);
      }
    }
  }
}

static void writeTapSigns(int32_t *signs, const Recipe *recipe) {
  int64_t columns = recipe->panels.columns,
          depth = known(layoutSize(&recipe->source.layout)) / columns;
  int64_t channels = depth / Taps;
  double values[MostRead];
  for (int64_t first = 0; first < columns; first += MostRead) {
    Strip strip = stripOf(&recipe->source, columns, first, smaller(MostRead, columns - first));
    for (int64_t row = 0; row < depth; row++) {
      int32_t *to = signs + (row % channels * columns) + first;
      int shift = (int)(row / channels) * 2;
      readStrip(&strip, row, values);
      for (int i = 0; i < strip.count; i++)
        to[i] |= (1 + (values[i] > 0) - (values[i] < 0)) << shift;
    }
  }
}

void writeConstant(const Buffer *buffer, void *bytes) {
  const Recipe *recipe = buffer->recipe;
  switch (recipe->kind) {
  case RecipeStored:
  case RecipeUniform:
  case RecipeCopy:
  case RecipeArithmetic:
    writeElements(buffer, bytes);
    break;
  case RecipePanels:
    writePanels(&(Output){bytes, buffer->element, (double)recipe->zero}, &recipe->source,
                &recipe->panels);
    if (recipe->factor)
      leaveOutSpills(bytes, bufferBytes(buffer));
    break;
  case RecipeSpills:
    findSpills(&recipe->source, &recipe->panels, bytes);
    break;
  case RecipeWords:
    writeWords(bytes, recipe);
    break;
  case RecipeColumnSums:
    assert(buffer->element == ElementI32);
    writeColumnSums(bytes, recipe);
    break;
  case RecipeTapSigns:
    writeTapSigns(bytes, recipe);
    break;
  case RecipeWinograd:
    writeWinograd(&(Output){bytes, buffer->element, 0}, recipe);
    break;
  }
}
