// Times a compiled function. From Python, the call alone would outlast a small kernel, and many
// times over when the caches are cold.
#include <stddef.h>
#include <time.h>

// A callee ignores the arguments that it lacks in every ABI that we target.
#define EIGHT_BUFFERS void *, void *, void *, void *, void *, void *, void *, void *
#define EIGHT_FROM(b) (b)[0], (b)[1], (b)[2], (b)[3], (b)[4], (b)[5], (b)[6], (b)[7]
typedef void Function(EIGHT_BUFFERS, EIGHT_BUFFERS, EIGHT_BUFFERS, EIGHT_BUFFERS);

// NOLINTBEGIN(misc-use-internal-linkage): called through ctypes.

// `buffers` has 32 entries.
double secondsPerCall(Function *function, void **buffers, long calls) {
  struct timespec start, end;
  // The first reading brings the clock's own code into the cache.
  clock_gettime(CLOCK_MONOTONIC, &start);
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (long call = 0; call < calls; call++)
    function(EIGHT_FROM(buffers), EIGHT_FROM(buffers + 8), EIGHT_FROM(buffers + 16),
             EIGHT_FROM(buffers + 24));
  clock_gettime(CLOCK_MONOTONIC, &end);
  double seconds =
      (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
  return seconds / (double)calls;
}

// Reads every cache line of a buffer that is larger than the caches.
void evictCaches(const volatile char *buffer, size_t size) {
  for (size_t i = 0; i < size; i += 64)
    (void)buffer[i];
}

// NOLINTEND(misc-use-internal-linkage)
