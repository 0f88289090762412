#include "plugin/rules/common/blocks.h"

#include "plugin/support/numbers.h"
#include "plugin/tosa/rounding.h"
#include <math.h>
#include <string.h>

enum { Lanes = 4 };
typedef float Floats __attribute__((vector_size(Lanes * sizeof(float))));
typedef int32_t Masks __attribute__((vector_size(sizeof(Floats))));

typedef struct {
  Floats parts[ScaleBlock / Lanes];
} Block;

static Floats pick(Masks mask, Floats yes, Floats no) {
  return (Floats)((mask & (Masks)yes) | (~mask & (Masks)no));
}

// Gives the squared error, in units of `unit` so that it stays in range.
static float roundBlock(const Block *block, float scale, float unit, float lowest, Block *numbers) {
  const float rounder = 0x1.8p23F;
  Floats error = {0}, low = error + lowest, high = -low - 1;
  for (int i = 0; i < ScaleBlock / Lanes; i++) {
    Floats exact = block->parts[i] * (1 / scale), whole = exact + rounder - rounder;
    whole = pick(whole < low, low, whole);
    whole = numbers->parts[i] = pick(whole > high, high, whole);
    error += (exact - whole) * (exact - whole);
  }
  return (error[0] + error[1] + error[2] + error[3]) * (scale / unit) * (scale / unit);
}

static float asBfloat(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits + 0x8000) & 0xFFFF0000;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

// The largest weight goes to about the lowest integer, which has no positive twin.
static float bestScale(const Block *block, int bits, Block *numbers) {
  static const float nibbleSteps[] = {8, 7, 7.25F, 7.5F, 7.75F, 8.25F, 8.5F, 8.75F, 9};
  static const float byteSteps[] = {128, 127, 126, 125};
  float peak = 0, lowest = -(float)(1 << (bits - 1)), best = 0, least = INFINITY;
  for (int i = 0; i < ScaleBlock; i++) {
    float weight = block->parts[i / Lanes][i % Lanes];
    peak = fabsf(weight) > fabsf(peak) ? weight : peak;
  }
  *numbers = (Block){0};
  if (fabsf(peak) < 0x1p-110F)
    return 0;
  for (int i = 0; i < (bits == 4 ? COUNT_OF(nibbleSteps) : COUNT_OF(byteSteps)); i++) {
    Block tried;
    float scale = asBfloat(-peak / (bits == 4 ? nibbleSteps : byteSteps)[i]);
    float error = roundBlock(block, scale, peak, lowest, &tried);
    if (error < least) {
      least = error;
      best = scale;
      *numbers = tried;
    }
  }
  return best;
}

void roundToBlocks(const float *weights, int64_t blocks, int64_t inner, int bits, int8_t *numbers,
                   float *scales) {
  for (int64_t number = 0; number < blocks * inner; number++) {
    int64_t first = (number / inner * ScaleBlock * inner) + (number % inner);
    Block block, rounded;
    for (int i = 0; i < ScaleBlock; i++)
      block.parts[i / Lanes][i % Lanes] = weights[first + (i * inner)];
    scales[number] = bestScale(&block, bits, &rounded);
    for (int i = 0; i < ScaleBlock; i++)
      numbers[first + (i * inner)] = (int8_t)rounded.parts[i / Lanes][i % Lanes];
  }
}
