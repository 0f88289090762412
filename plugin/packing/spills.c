#include "plugin/packing/spills.h"

#include <string.h>

typedef struct {
  int64_t first;
  int count;
} Range;

// For a step that takes those rows. Gives whether it needs a spill.
static bool spillOf(const Matrix *m, Range rows, Range columns, int8_t (*words)[4]) {
  double first[MostRead], second[MostRead];
  bool any = false;
  memset(words, 0, columns.count * sizeof *words);
  for (int slot = 1; slot < rows.count; slot += 2) {
    m->read(m->source, rows.first + slot - 1, columns.first, columns.count, first);
    m->read(m->source, rows.first + slot, columns.first, columns.count, second);
    for (int i = 0; i < columns.count; i++) {
      words[i][slot] = (int8_t)(couldSaturate(first[i], second[i]) ? second[i] : 0);
      any |= words[i][slot] != 0;
    }
  }
  return any;
}

int64_t findSpills(const Matrix *weights, const Panels *p, int32_t *table) {
  int64_t runSteps = ceilDivide(p->run, p->group), count = 0;
  int64_t steps = weights->rows / p->run * runSteps;
  int8_t words[MostRead][4];
  for (int64_t panel = 0; panel * p->width < p->columns; panel++) {
    int64_t first = panel * p->width;
    Range columns = {first, (int)smaller(p->width, p->columns - first)};
    for (int64_t step = 0; step < steps; step++) {
      int64_t place = step % runSteps * p->group;
      Range rows = {(step / runSteps * p->run) + place, (int)smaller(p->group, p->run - place)};
      if (!spillOf(weights, rows, columns, words))
        continue;
      if (table) {
        table[spillAt(p, count)] = (int32_t)step;
        memcpy(&table[spillAt(p, count) + 1], words, columns.count * sizeof *words);
      }
      count++;
    }
    if (table)
      table[panel + 1] = (int32_t)count;
  }
  return count;
}
