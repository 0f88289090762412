#include "plugin/packing/form.h"

#include "plugin/packing/filters.h"
#include "plugin/packing/spills.h"
#include "plugin/support/numbers.h"
#include "plugin/tosa/stored.h"
#include <string.h>

enum { Taps = 9 };

static void readLessZero(const MatrixForm *form, const Matrix *m, int64_t row, int64_t first,
                         int count, double *values) {
  m->read(m->source, row, first, count, values);
  for (int i = 0; form->zero != 0 && i < count; i++)
    values[i] -= (double)form->zero;
}

static void writePanels(const MatrixForm *form, const Matrix *m, void *bytes) {
  const Panels *p = &form->panels;
  int64_t paddedRun = roundUp(p->run, p->group), columnElements = m->rows / p->run * paddedRun;
  double values[MostRead];
  for (int64_t first = 0; first < p->columns; first += p->width) {
    int count = (int)smaller(p->width, p->columns - first);
    int64_t stepElements = roundUp(count, p->lanes) * p->group;
    for (int64_t row = 0; row < m->rows; row++) {
      int64_t slot = (row / p->run * paddedRun) + (row % p->run);
      readLessZero(form, m, row, first, count, values);
      storeReals(bytes, (Element)form->element,
                 (first * columnElements) + (slot / p->group * stepElements) + (slot % p->group),
                 p->group, values, count);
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

static void writeWords(const MatrixForm *form, const Matrix *m, uint32_t *words) {
  const Panels *p = &form->panels;
  int bits = (int)form->factor;
  double values[MostRead];
  for (int64_t first = 0; first < p->columns; first += p->width) {
    int count = (int)smaller(p->width, p->columns - first);
    for (int64_t row = 0; row < m->rows; row++) {
      uint32_t *to = words + (first * m->rows * bits / WordBits) +
                     (row * bits / WordBits * roundUp(count, p->lanes));
      int position = fieldPosition(bits, (int)p->group, row);
      m->read(m->source, row, first, count, values);
      for (int i = 0; i < count; i++)
        to[i] |= fieldOf(values[i], bits) << position;
    }
  }
}

// The sums wrap around, as those of the kernel do.
static void writeColumnSums(const MatrixForm *form, const Matrix *m, uint32_t *sums) {
  int64_t columns = form->panels.columns;
  double values[MostRead];
  for (int64_t first = 0; first < columns; first += MostRead) {
    int count = (int)smaller(MostRead, columns - first);
    for (int64_t row = 0; row < m->rows; row++) {
      m->read(m->source, row, first, count, values);
      for (int i = 0; i < count; i++)
        sums[first + i] += (uint32_t)(form->factor * (int64_t)values[i]);
    }
  }
}

static void writeWinograd(const MatrixForm *form, const Matrix *m, void *bytes) {
  const Panels *p = &form->panels;
  FilterTransform transform =
      filterTransform((Points){(int)form->outputs, !isFloat((Element)form->element)});
  int64_t channels = m->rows / Taps;
  int pointCount = patchPoints((int)form->outputs);
  double rows[Taps][MostRead], taps[Taps], points[MaxPoints * MaxPoints];
  for (int64_t first = 0; first < p->columns; first += p->width) {
    int count = (int)smaller(p->width, p->columns - first);
    int64_t padded = roundUp(count, p->lanes);
    for (int64_t channel = 0; channel < channels; channel++) {
      for (int tap = 0; tap < Taps; tap++)
        readLessZero(form, m, (tap * channels) + channel, first, count, rows[tap]);
      int64_t start = (first * channels * pointCount) + (channel / p->group * padded * p->group) +
                      (channel % p->group);
      for (int column = 0; column < count; column++) {
        for (int tap = 0; tap < Taps; tap++)
          taps[tap] = rows[tap][column];
        transformFilter(&transform, taps, points);
        storeReals(bytes, (Element)form->element, start + (column * p->group), channels * padded,
                   points, pointCount);
      }
    }
  }
}

static void writeTapSigns(const MatrixForm *form, const Matrix *m, int32_t *signs) {
  int64_t columns = form->panels.columns, channels = m->rows / Taps;
  double values[MostRead];
  for (int64_t first = 0; first < columns; first += MostRead) {
    int count = (int)smaller(MostRead, columns - first);
    for (int64_t row = 0; row < m->rows; row++) {
      int32_t *to = signs + (row % channels * columns) + first;
      int shift = (int)(row / channels) * 2;
      m->read(m->source, row, first, count, values);
      for (int i = 0; i < count; i++)
        to[i] |= (1 + (values[i] > 0) - (values[i] < 0)) << shift;
    }
  }
}

void writeForm(const MatrixForm *form, const Matrix *matrix, void *bytes) {
  switch ((FormKind)form->kind) {
  case FormPanels:
    writePanels(form, matrix, bytes);
    if (form->factor)
      leaveOutSpills(bytes, form->bytes);
    break;
  case FormWords:
    writeWords(form, matrix, bytes);
    break;
  case FormSpills:
    findSpills(matrix, &form->panels, bytes);
    break;
  case FormColumnSums:
    writeColumnSums(form, matrix, bytes);
    break;
  case FormWinograd:
    writeWinograd(form, matrix, bytes);
    break;
  case FormTapSigns:
    writeTapSigns(form, matrix, bytes);
    break;
  }
}
