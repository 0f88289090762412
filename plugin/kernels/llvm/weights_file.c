#include "plugin/kernels/llvm/weights_file.h"

#include "plugin/kernels/target/target.h"
#include "plugin/support/numbers.h"
#include "plugin/support/pages.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// So much of a mapped weight is in memory at a time.
enum { ChunkBytes = 64 << 20 };

typedef struct {
  const Weight *weight;
  int position;
} Entry;

static int compareBytes(const Weight *a, const Weight *b) {
  if (a->size != b->size)
    return a->size < b->size ? -1 : 1;
  return a->data == b->data ? 0 : memcmp(a->data, b->data, a->size);
}

static int byBytesThenPosition(const void *a, const void *b) {
  const Entry *x = a, *y = b;
  int order = compareBytes(x->weight, y->weight);
  return order ? order : x->position - y->position;
}

// For each weight, the position of the first with the same bytes.
static int *findOriginals(Arena *arena, const Weight *weights, int count) {
  Entry *sorted = ARENA_NEW(arena, Entry, count);
  int *originals = ARENA_NEW(arena, int, count);
  for (int i = 0; i < count; i++)
    sorted[i] = (Entry){&weights[i], i};
  qsort(sorted, (size_t)count, sizeof *sorted, byBytesThenPosition);
  for (int i = 0; i < count; i++) {
    bool repeats = i > 0 && compareBytes(sorted[i - 1].weight, sorted[i].weight) == 0;
    originals[sorted[i].position] =
        repeats ? originals[sorted[i - 1].position] : sorted[i].position;
  }
  return originals;
}

static bool append(FILE *file, const Weight *weight, size_t gap) {
  static const char padding[CacheLineBytes] = {0};
  for (size_t done = 0; done < weight->size; done += ChunkBytes) {
    size_t size = (size_t)smaller(ChunkBytes, (int64_t)(weight->size - done));
    if (fwrite(weight->data + done, 1, size, file) != size)
      return false;
    doneReading(weight->data + done, size);
  }
  return fwrite(padding, 1, gap, file) == gap;
}

// The weights may be mapped from the old file of this name, which must then stay whole.
static FILE *createAnew(const char *path) {
  struct stat status;
  if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
    remove(path);
  return fopen(path, "wb");
}

int64_t writeWeights(Arena *arena, Weight *weights, int count, const char *path) {
  const int *originals = findOriginals(arena, weights, count);
  FILE *file = createAnew(path);
  if (!file)
    return -1;
  int64_t size = 0;
  bool written = true;
  for (int i = 0; i < count && written; i++) {
    Weight *weight = &weights[i];
    weight->offset = originals[i] == i ? size : weights[originals[i]].offset;
    if (originals[i] != i)
      continue;
    int64_t padded = roundUp((int64_t)weight->size, CacheLineBytes);
    written = append(file, weight, padded - weight->size);
    size += padded;
  }
  return fclose(file) == 0 && written ? size : -1;
}

bool writeForms(const Weight *weights, int count, const Deferrals *deferrals, const char *path) {
  FILE *file = createAnew(path);
  if (!file)
    return false;
  bool written = true;
  for (int i = 0; i < count && written; i++) {
    Placement placement = {.offset = weights[i].offset, .size = (int64_t)weights[i].size};
    int position = pointerMapGet(&deferrals->positions, weights[i].data);
    if (position >= 0)
      placement.deferred = deferrals->forms.items[position];
    written = fwrite(&placement, sizeof placement, 1, file) == 1;
  }
  return fclose(file) == 0 && written;
}
