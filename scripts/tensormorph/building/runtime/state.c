#define _DEFAULT_SOURCE
#include "state.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "variants.h"

static void *_Atomic shared;

int64_t stateBytes(void) { return chosenVariant() ? *chosenVariant()->stateBytes : 0; }

// Fresh pages are zero, and take no memory until they are written.
void *newState(void) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  int64_t bytes = stateBytes();
  void *pages = bytes ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0) : NULL;
  return pages == MAP_FAILED ? NULL : pages;
}

void freeState(void *state) {
  if (state)
    munmap(state, stateBytes());
}

__attribute__((destructor)) static void freeSharedState(void) {
  freeState(atomic_exchange(&shared, NULL));
}

void *sharedState(void) {
  void *state = shared;
  if (state || !stateBytes())
    return state;
  void *fresh = newState();
  if (!fresh)
    exhausted();
  if (atomic_compare_exchange_strong(&shared, &state, fresh))
    return fresh;
  freeState(fresh);
  return state;
}
