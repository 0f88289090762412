#include "plugin/kernels/ir/spills.h"

#include "plugin/kernels/ir/matrix.h"
#include <string.h>

// For a step that takes `count` rows from that one on. Gives whether it needs a spill.
static bool spillOf(const Strip *strip, int64_t row, int64_t count, int8_t (*words)[4]) {
  double first[MostRead], second[MostRead];
  bool any = false;
  memset(words, 0, strip->count * sizeof *words);
  for (int64_t slot = 1; slot < count; slot += 2) {
    readStrip(strip, row + slot - 1, first);
    readStrip(strip, row + slot, second);
    for (int i = 0; i < strip->count; i++) {
      words[i][slot] = (int8_t)(couldSaturate(first[i], second[i]) ? second[i] : 0);
      any |= words[i][slot] != 0;
    }
  }
  return any;
}

int64_t findSpills(const View *weights, const Panels *p, int32_t *table) {
  int64_t runSteps = ceilDivide(p->run, p->group), count = 0;
  int64_t steps = known(layoutSize(&weights->layout)) / p->columns / p->run * runSteps;
  int8_t words[MostRead][4];
  for (int64_t panel = 0; panel * p->width < p->columns; panel++) {
    int64_t first = panel * p->width;
    Strip strip = stripOf(weights, p->columns, first, smaller(p->width, p->columns - first));
    for (int64_t step = 0; step < steps; step++) {
      int64_t place = step % runSteps * p->group;
      if (!spillOf(&strip, (step / runSteps * p->run) + place, smaller(p->group, p->run - place),
                   words))
        continue;
      if (table) {
        table[spillAt(p, count)] = (int32_t)step;
        memcpy(&table[spillAt(p, count) + 1], words, strip.count * sizeof *words);
      }
      count++;
    }
    if (table)
      table[panel + 1] = (int32_t)count;
  }
  return count;
}
