#include "plugin/packing/deferred.h"

#include "plugin/support/numbers.h"
#include "plugin/tosa/stored.h"

enum { NibbleBits = 4, NibbleMask = 15, NibbleSign = 8 };

int64_t codedBytes(const Deferred *deferred) {
  int64_t count = deferred->rows * deferred->form.panels.columns;
  int64_t bytes = deferred->coding == CodedAsNibbles
                      ? ceilDivide(count, 2)
                      : count * elementBytes((Element)deferred->coding);
  return roundUp(bytes, sizeof(int64_t)); // or a single byte would pass for a splat
}

static void encode(int64_t coding, void *coded, int64_t index, double value) {
  if (coding == CodedAsNibbles)
    ((uint8_t *)coded)[index / 2] |= ((int)value & NibbleMask) << (index % 2 * NibbleBits);
  else
    storeReal(coded, (Element)coding, index, value);
}

void encodeMatrix(const Deferred *deferred, const Matrix *matrix, void *coded) {
  int64_t columns = deferred->form.panels.columns;
  double values[MostRead];
  for (int64_t first = 0; first < columns; first += MostRead) {
    int count = (int)smaller(MostRead, columns - first);
    for (int64_t row = 0; row < matrix->rows; row++) {
      matrix->read(matrix->source, row, first, count, values);
      for (int i = 0; i < count; i++)
        encode(deferred->coding, coded, (row * columns) + first + i, values[i]);
    }
  }
}

typedef struct {
  const Deferred *deferred;
  const void *coded;
} Source;

static void readCoded(void *own, int64_t row, int64_t first, int count, double *values) {
  const Source *source = own;
  int64_t start = (row * source->deferred->form.panels.columns) + first, indices[MostRead];
  if (source->deferred->coding == CodedAsNibbles) {
    for (int64_t at = start; at < start + count; at++) {
      int nibble = ((const uint8_t *)source->coded)[at / 2] >> (at % 2 * NibbleBits) & NibbleMask;
      values[at - start] = (nibble ^ NibbleSign) - NibbleSign;
    }
    return;
  }
  indices[0] = start; // GCC cannot tell that the count is positive
  for (int i = 0; i < count; i++)
    indices[i] = start + i;
  gatherStored((Stored){source->coded, (Element)source->deferred->coding, false}, indices, count,
               values);
}

void writeDeferred(const Deferred *deferred, const void *coded, void *bytes) {
  writeForm(&deferred->form, &(Matrix){readCoded, &(Source){deferred, coded}, deferred->rows},
            bytes);
}
