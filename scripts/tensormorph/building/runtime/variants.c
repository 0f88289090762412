#define _DEFAULT_SOURCE
#include "variants.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "processor.h"

enum { ProblemBytes = 512 };

static const Variant *chosen;
static const Variant *_Atomic ready;
static char problem[ProblemBytes];
static Pages unpacked;
static pthread_mutex_t unpacking = PTHREAD_MUTEX_INITIALIZER;
static bool isExiting;

static bool hasAll(const char *const *features) {
  while (*features && processorHas(*features))
    features++;
  return !*features;
}

static void addToProblem(const char *first, const char *second) {
  size_t used = strlen(problem);
  snprintf(problem + used, ProblemBytes - used, "%s%s", first, second);
}

static void sayWhatLacks(const Variant *variant) {
  addToProblem("this processor cannot run code for the target ", variant->target);
  const char *separator = ": it lacks ";
  for (const char *const *feature = variant->needs; *feature; feature++)
    if (!processorHas(*feature)) {
      addToProblem(separator, *feature);
      separator = ", ";
    }
#ifdef __x86_64__
  addToProblem(". Compile the model with --target ", "portable");
#else
  addToProblem(". Compile the model with --target ", "neon");
#endif
}

static void choose(void) {
  for (int64_t i = 0; i < library.variantCount; i++) {
    const Variant *variant = library.variants[i];
    if (hasAll(variant->needs) && (!chosen || hasAll(variant->paysWith)))
      chosen = variant;
  }
  if (!chosen)
    sayWhatLacks(library.variants[0]);
}

const Variant *chosenVariant(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose);
  return chosen;
}

const char *whyNoVariant(void) { return problem; }

static void noteExit(void) { isExiting = true; }

static bool putWeightsInPlace(void) {
  if (!library.unpack)
    return true;
  unpacked = library.unpack(chosen);
  if (unpacked.start)
    atexit(noteExit); // It runs before `unload` at an exit, and after it in dlclose.
  return unpacked.start;
}

static void startUnpacking(void) { pthread_mutex_lock(&unpacking); }
static void endUnpacking(void) { pthread_mutex_unlock(&unpacking); }

const Variant *readyVariant(void) {
  if (!ready && chosenVariant()) {
    startUnpacking();
    if (!ready && putWeightsInPlace())
      ready = chosen;
    endUnpacking();
  }
  return ready;
}

__attribute__((constructor)) static void keepForksFromUnpacking(void) {
  pthread_atfork(startUnpacking, endUnpacking, endUnpacking);
}

__attribute__((destructor)) static void unload(void) {
  if (ready && ready->unload)
    ready->unload();
  if (unpacked.start && !isExiting) // At an exit, other threads may still be in a call.
    munmap(unpacked.start, unpacked.bytes);
}

Code *directEntry(int64_t function) {
  static atomic_flag hasComplained = ATOMIC_FLAG_INIT;
  const Variant *variant = readyVariant();
  if (variant)
    return variant->entries[function].direct;
  if (chosen)
    exhausted();
  if (!atomic_flag_test_and_set(&hasComplained))
    fprintf(stderr, "tensormorph: %s was not run: %s\n", library.functions[function].name, problem);
  return NULL;
}

const char *takeErrorOf(int64_t function) {
  return chosenVariant() ? chosen->entries[function].takeError() : problem;
}
