#include "plugin/kernels/pack/bytes.h"

#include "plugin/kernels/ir/matrix.h"
#include "plugin/kernels/ir/narrow.h"

static void writeElements(const Buffer *buffer, void *bytes) {
  int64_t total = known(countOf(&buffer->shape)), offsets[MostRead];
  double values[MostRead];
  for (int64_t first = 0; first < total; first += MostRead) {
    int count = (int)smaller(MostRead, total - first);
    for (int i = 0; i < count; i++)
      offsets[i] = first + i;
    readConstant(buffer, offsets, count, values);
    storeReals(bytes, buffer->element, first, 1, values, count);
  }
}

static MatrixForm formOf(const Buffer *buffer) {
  const Recipe *r = buffer->recipe;
  return (MatrixForm){r->kind - RecipePanels,
                      buffer->element,
                      bufferBytes(buffer),
                      r->zero,
                      r->factor,
                      r->outputs,
                      r->panels};
}

void writeConstant(const Buffer *buffer, void *bytes) {
  if (!isForm(buffer)) {
    writeElements(buffer, bytes);
    return;
  }
  Strip strip;
  MatrixForm form = formOf(buffer);
  Matrix matrix = matrixOf(&buffer->recipe->source, form.panels.columns, &strip);
  writeForm(&form, &matrix, bytes);
}

// By the values alone, since targets may take the same numbers from tensors of different types.
static int64_t shortestCoding(const View *source) {
  if (holdsOnly(source, isNibble))
    return CodedAsNibbles;
  if (holdsOnly(source, isByte))
    return ElementI8;
  bool halves = source->buffer->element == ElementF32 && holdsOnly(source, isBfloat);
  return halves ? ElementBF16 : source->buffer->element;
}

void *deferConstant(Arena *arena, const Buffer *buffer, Deferred *deferred) {
  Strip strip;
  const Recipe *recipe = buffer->recipe;
  Matrix matrix = matrixOf(&recipe->source, recipe->panels.columns, &strip);
  *deferred = (Deferred){shortestCoding(&recipe->source), matrix.rows, formOf(buffer)};
  void *coded = arenaDetachable(arena, (size_t)codedBytes(deferred));
  encodeMatrix(deferred, &matrix, coded);
  return coded;
}
