#include "plugin/kernels/schedule/forms.h"

#include "plugin/kernels/ir/matrix.h"
#include "plugin/kernels/schedule/winograd.h"
#include "plugin/packing/toomcook.h"
#include <assert.h>
#include <math.h>
#include <stdlib.h>

// Option n has patches of 2n outputs along one side. Option 0 is plain tiles.
enum { Options = (MaxOutputs / 2) + 1 };

// Weights that are used once may add this much whatever the factor, unless that forbids all growth.
enum { FreeBytes = 4 << 20 };

typedef struct SharedMatrix {
  int uses, options, chosen;
  const Narrow *narrow;
  WeightForm weightForm;
  double weightBytes;
  double cycles[Options], extraBytes[Options];
  WidthCosts widths[Options];
} SharedMatrix;

// Weights that are packed when the code runs are a matrix of that product alone.
static const void *keyOf(Forms *forms, const Product *p) {
  if (!packsAtCompileTime(p))
    return p;
  Recipe recipe = {allowsWinograd(forms->settings, p) ? RecipeWinograd : RecipePanels,
                   .source = distinctWeights(p), .panels.columns = known(p->columns)};
  return constantFrom(forms->constants, &recipe, ElementOther, 1).buffer;
}

// Judged on panels of the usual width, with half of the gain kept as a margin.
static bool gainsBySpills(const Settings *settings, const View *weights, int64_t columns) {
  const Target *target = settings->target;
  const Microkernel *microkernel =
      findMicrokernel(settings, ElementI8, ElementI8, WeightsWithSpills);
  int64_t depth = known(layoutSize(&weights->layout)) / columns;
  Panels p = {columns, (int64_t)target->lanes * target->registers / 8, target->lanes,
              microkernel->group, depth};
  double steps = (double)(ceilDivide(columns, p.width) * ceilDivide(depth, p.group));
  return microkernel->saturates &&
         (steps + (2 * (double)countSpills(weights, &p))) * target->costs->twoStageDotSteps <=
             2 * steps;
}

static SharedMatrix *sharedMatrixOf(Forms *forms, const Product *p) {
  const void *key = keyOf(forms, p);
  if (pointerMapGet(&forms->positions, key) < 0) {
    Arena *arena = forms->constants->arena;
    SharedMatrix *matrix = ARENA_NEW(arena, SharedMatrix, 1);
    matrix->options = 1 + (allowsWinograd(forms->settings, p) ? mostSafeOutputs(p) / 2 : 0);
    matrix->weightBytes =
        packsAtCompileTime(p)
            ? (double)(known(weightCount(p)) * elementBytes(p->weights.buffer->element))
            : 0;
    View weights = distinctWeights(p);
    if (packsAtCompileTime(p))
      matrix->narrow = narrowFormOf(forms->constants, &weights, known(p->columns));
    if (!isFloat(p->input.element) && gainsBySpills(forms->settings, &weights, known(p->columns)))
      matrix->weightForm = WeightsWithSpills;
    pointerMapSet(arena, &forms->positions, key, forms->matrices.count);
    LIST_PUSH(arena, forms->matrices, matrix);
  }
  return forms->matrices.items[pointerMapGet(&forms->positions, key)];
}

static const Microkernel *roundingMicrokernel(const Settings *settings, const Product *p,
                                              const Narrow *narrow) {
  if (p->rounding == RoundsToBlocks && narrow && narrow->bits < BfloatBits)
    return findBlockMicrokernel(settings);
  if (p->rounding == RoundsToBfloat && packsAtCompileTime(p))
    return findMicrokernel(settings, ElementF32, ElementBF16, WeightsAsTheyAre);
  return NULL;
}

// Weights that were rounded for speed alone cost more to widen than several rows save in memory.
static bool prefersFloats(const Settings *settings, const Product *p) {
  return p->rounding == RoundsToBfloat && settings->maxConstantGrowth >= 2 &&
         !atMost(outputPixels(&p->window), 2);
}

// A chain's weights are small, and it would widen them again for each row.
static Form plainForm(const Settings *settings, const SharedMatrix *m, const Product *p,
                      bool byImageRow) {
  Form form = {.narrow =
                   !byImageRow && isMultiple(p->window.channels, ScaleBlock) ? m->narrow : NULL};
  form.microkernel = roundingMicrokernel(settings, p, form.narrow);
  if (!form.microkernel)
    form.microkernel = findMicrokernel(settings, p->input.element, p->weights.buffer->element,
                                       p->weightZero != 0 ? WeightsWidened : m->weightForm);
  assert(form.microkernel);
  if (form.microkernel->factor == ElementBF16 || prefersFloats(settings, p))
    form.narrow = NULL;
  return form;
}

void noteProduct(Forms *forms, const Product *p, bool byImageRow) {
  const Target *target = forms->settings->target;
  SharedMatrix *m = sharedMatrixOf(forms, p);
  const Microkernel *microkernel = plainForm(forms->settings, m, p, byImageRow).microkernel;
  m->uses++;
  Size matrices = countMatrices(p, byImageRow), rows = sizeDiv(outputPixels(&p->window), matrices);
  addWidthCosts(&m->widths[0], target, microkernel, matrices, rows, p->columns);
  m->cycles[0] += target->costs->winogradTimeShare * directCycles(target, microkernel, p);
  for (int n = 1; n < m->options; n++) {
    assert(!byImageRow);
    microkernel = winogradMicrokernel(forms->settings, p);
    addWidthCosts(&m->widths[n], target, microkernel, sized(1), countPatches(&p->window, 2 * n),
                  p->columns);
    m->cycles[n] += winogradCycles(target, microkernel, p, 2 * n);
    m->extraBytes[n] = (double)winogradBytes(target, p, 2 * n) - m->weightBytes;
  }
}

// A step from one option to a larger and faster one.
typedef struct {
  int matrix, from, to;
  double bytes, cyclesPerByte;
} Upgrade;

static int byFallingProfit(const void *a, const void *b) {
  const Upgrade *x = a, *y = b;
  if (x->cyclesPerByte != y->cyclesPerByte)
    return x->cyclesPerByte < y->cyclesPerByte ? 1 : -1;
  return x->matrix != y->matrix ? x->matrix - y->matrix : x->from + x->to - y->from - y->to;
}

static double roomFor(const Forms *forms) {
  double bytes = 0, growth = forms->settings->maxConstantGrowth;
  for (int i = 0; i < forms->matrices.count; i++)
    bytes += forms->matrices.items[i]->weightBytes;
  return growth > 1 ? (growth - 1) * bytes : 0;
}

void chooseForms(Forms *forms) {
  LIST_OF(Upgrade) upgrades = {0};
  for (int i = 0; i < forms->matrices.count; i++) {
    const SharedMatrix *m = forms->matrices.items[i];
    for (int to = 1; to < m->options; to++) {
      for (int from = 0; from < to; from++) {
        double saved = m->cycles[from] - m->cycles[to],
               bytes = m->extraBytes[to] - m->extraBytes[from];
        if (saved > 0)
          LIST_PUSH(forms->constants->arena, upgrades,
                    ((Upgrade){i, from, to, bytes, saved / bytes}));
      }
    }
  }
  if (upgrades.count > 0)
    qsort(upgrades.items, upgrades.count, sizeof(Upgrade), byFallingProfit);
  double room = roomFor(forms), used = 0;
  for (int i = 0; i < upgrades.count; i++) {
    const Upgrade *upgrade = &upgrades.items[i];
    SharedMatrix *m = forms->matrices.items[upgrade->matrix];
    double limit = room > 0 && m->uses == 1 ? fmax(room, FreeBytes) : room;
    if (m->chosen == upgrade->from && used + upgrade->bytes <= limit) {
      m->chosen = upgrade->to;
      used += upgrade->bytes;
    }
  }
}

Form formOf(Forms *forms, const Product *product, bool byImageRow) {
  const SharedMatrix *m = sharedMatrixOf(forms, product);
  Form form = plainForm(forms->settings, m, product, byImageRow);
  form.outputs = 2 * m->chosen;
  form.vectors = cheapestWidth(&m->widths[m->chosen]);
  for (int n = 0; n < m->options; n++)
    form.cramped |= m->cycles[n] < m->cycles[m->chosen];
  return form;
}
