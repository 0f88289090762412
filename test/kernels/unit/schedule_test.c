// Kernels get microkernels, tiles and threads.
#include "plugin/kernels/schedule/print.h"
#include "test/kernels/unit/fixture.h"
#include <string.h>

static const Schedule *scheduleOf(const Settings *settings, Product product) {
  Sequence sequence = {&arena, .constants = &constants};
  addKernel(&sequence, KernelProduct)->product = product;
  ScheduleList schedules = scheduleKernels(settings, &sequence);
  assert(schedules.count == 1);
  return schedules.items[0];
}

static int64_t cutTotal(const Cut *cut) {
  int64_t wide = known(cut->wideCount);
  return (wide * cut->width) + ((known(cut->count) - wide) * cut->narrowWidth);
}

static void cutsCoverTheirRange(void) {
  for (int64_t total = 1; total < 40; total++) {
    for (int64_t width = 1; width < 12; width++) {
      Cut whole = cutInto(sized(total), width), even = cutEvenly(sized(total), width);
      assert(cutTotal(&whole) == total && cutTotal(&even) == total);
      assert(sameSize(even.count, whole.count) && even.width <= width &&
             even.width - even.narrowWidth == 1);
    }
  }
}

static bool takes(const char *target, bool outlined, Element element, bool zero, const char *name) {
  Settings settings = settingsFor(target);
  settings.outlined = outlined;
  return strcmp(
             findMicrokernel(&settings, element, element, zero ? WeightsWidened : WeightsAsTheyAre)
                 ->name,
             name) == 0;
}

static void theFirstMicrokernelThatAppliesWins(void) {
  assert(takes("avx2", true, ElementF32, false, "fma"));
  assert(takes("sse2", true, ElementF32, false, "multiply-add"));
  assert(takes("avx512vnni", true, ElementI8, false, "vpdpbusd"));
  assert(takes("avx512vnni", true, ElementI8, true, "pmaddwd"));
  assert(takes("avx512vnni", false, ElementI8, false, "widened-pairs"));
  assert(takes("neon", true, ElementI8, false, "widened-pairs"));
  Settings settings = settingsFor("avx2");
  assert(!findMicrokernel(&settings, ElementF32, ElementI8, WeightsAsTheyAre));
}

static void checkTiles(const Settings *settings, Product product) {
  const Target *target = settings->target;
  const ProductSchedule *s = &scheduleOf(settings, product)->product;
  int64_t rows = s->tiling.rows.width, vectors = s->tiling.panels.width / target->lanes;
  assert(cutTotal(&s->tiling.rows) == known(outputPixels(&product.window)));
  assert(cutTotal(&s->tiling.panels) == known(product.columns));
  assert(rows == 1 ||
         (rows * vectors) + vectors + s->microkernel->spareRegisters <= target->registers);
  assert(!s->microkernel->extension || hasExtension(target, s->microkernel->extension));
  assert(atMost(depthOf(&product), s->columnElements) &&
         isMultiple(s->columnElements, s->microkernel->group));
}

static void tilesFitTheRegistersOfEveryTarget(void) {
  static const char *const targets[] = {"avx512vnni", "avx512", "avxvnni", "avx2",
                                        "sse2",       "neon",   "scalar"};
  static const int64_t sizes[] = {1, 2, 7, 49, 130};
  for (int i = 0; i < COUNT_OF(targets); i++) {
    Settings settings = settingsFor(targets[i]);
    for (int k = 0; k < 2 * COUNT_OF(sizes) * COUNT_OF(sizes); k++) {
      int64_t rows = sizes[k / 2 % COUNT_OF(sizes)], columns = sizes[k / 2 / COUNT_OF(sizes)];
      checkTiles(&settings, matmulOf(counting(k % 2 ? ElementI8 : ElementF32, 9 * columns),
                                     sized(rows), 9, columns));
    }
  }
}

static void expectSchedule(Size rows, int64_t columns, const char *expected) {
  Settings settings = settingsFor("avx2");
  settings.threads = 2;
  Text text = {0};
  printSchedule(&text, scheduleOf(&settings,
                                  matmulOf(counting(ElementF32, 64 * columns), rows, 64, columns)));
  expectText(&text, expected);
}

static void threadsSplitTheLargerOperand(void) {
  expectSchedule(sized(12), 32, "fma, 2x2 tiles of 6x16, blocks of 2, groups of 2, input in place");
  expectSchedule(sized(600), 32,
                 "fma, 100x2 tiles of 6x16, blocks of 100, groups of 2, input in place; 2 threads "
                 "share the tiles");
  expectSchedule(sized(12), 1024,
                 "fma, 2x64 tiles of 6x16, blocks of 2, groups of 32, input in place; 2 threads "
                 "share the panels");
}

static void productsOfOneWeightShareItsPanels(void) {
  Settings settings = settingsFor("avx2");
  View weights = counting(ElementF32, INT64_C(64) * 64);
  Product thin = matmulOf(weights, sized(1), 64, 64), tall = matmulOf(weights, sized(600), 64, 64);
  assert(scheduleOf(&settings, thin)->product.packed.buffer !=
         scheduleOf(&settings, tall)->product.packed.buffer);
  Sequence both = {&arena, .constants = &constants};
  addKernel(&both, KernelProduct)->product = thin;
  addKernel(&both, KernelProduct)->product = tall;
  ScheduleList schedules = scheduleKernels(&settings, &both);
  assert(schedules.items[0]->product.packed.buffer == schedules.items[1]->product.packed.buffer);
  assert(schedules.items[0]->product.tiling.panels.width == 16);
}

static void fewVariableRowsGetWiderTiles(void) {
  expectSchedule(variable("n"), 16,
                 "fma, ?x1 tiles of 6x16, blocks of ?, groups of 1, input in place, "
                 "2x32 below 5 rows, 1x64 below 2 rows");
}

int main(void) {
  fewVariableRowsGetWiderTiles();
  cutsCoverTheirRange();
  theFirstMicrokernelThatAppliesWins();
  tilesFitTheRegistersOfEveryTarget();
  threadsSplitTheLargerOperand();
  productsOfOneWeightShareItsPanels();
  return 0;
}
