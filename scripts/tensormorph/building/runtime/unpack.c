// Makes a portable library's weights into the forms that the chosen kernels read.
#define _DEFAULT_SOURCE
#include <sys/mman.h>

#include "plugin/packing/deferred.h"
#include "plugin/support/numbers.h"
#include "variants.h"

enum { CacheLine = 64 };

#pragma GCC visibility push(hidden)
extern const char storedWeights[] __asm__("tensormorph.weights");

#pragma GCC visibility pop

Pages unpack(const Variant *variant) {
  const Placement *placements = variant->placements;
  size_t bytes = CacheLine; // No mapping may be empty.
  for (int64_t i = 0; i < variant->weightCount; i++)
    bytes += roundUp(placements[i].deferred.form.bytes, CacheLine);
  char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return (Pages){0};
  madvise(start, bytes, MADV_HUGEPAGE);
  char *next = start;
  for (int64_t i = 0; i < variant->weightCount; i++) {
    const Deferred *deferred = &placements[i].deferred;
    const char *stored = storedWeights + placements[i].offset;
    variant->places[i] = deferred->form.bytes ? next : stored;
    if (deferred->form.bytes)
      writeDeferred(deferred, stored, next);
    next += roundUp(deferred->form.bytes, CacheLine);
  }
  return (Pages){start, bytes};
}
