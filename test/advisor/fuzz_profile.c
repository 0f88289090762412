// A libFuzzer target for the profile loader. Each input becomes a manifest; the seed names itself
// as every forest, so one document reaches all of the loader.
#include "advisor/profile.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): called by libFuzzer.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

static size_t below(uint64_t *state, size_t limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (*state >> 33) % limit;
}

static json_t *oddValue(uint64_t *state) {
  static const char *const values[] = {"null", "true",  "[]",         "{}",         "\"\"",
                                       "1e39", "-3e38", "2147483647", "4294967296", "\"2\""};
  if (below(state, 2))
    return json_integer((json_int_t)below(state, 12) - 2);
  return json_loads(values[below(state, sizeof values / sizeof *values)], JSON_DECODE_ANY, NULL);
}

// Byte mutations seldom give valid JSON, so this walks down and replaces or drops one value.
static void changeOneValue(json_t *parent, uint64_t *state) {
  for (;;) {
    size_t size = json_array_size(parent) + json_object_size(parent);
    if (size == 0)
      return;
    size_t index = below(state, size);
    void *member = json_object_iter(parent);
    for (size_t i = 0; member && i < index; i++)
      member = json_object_iter_next(parent, member);
    json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, index);
    if (json_array_size(child) + json_object_size(child) > 0 && below(state, 16)) {
      parent = child;
      continue;
    }
    if (member)
      json_object_iter_set_new(parent, member, oddValue(state));
    else if (below(state, 8))
      json_array_set_new(parent, index, oddValue(state));
    else
      json_array_remove(parent, index);
    return;
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize, unsigned seed) {
  uint64_t state = seed;
  json_t *document = below(&state, 4) ? json_loadb((char *)data, size, 0, NULL) : NULL;
  if (!document)
    return LLVMFuzzerMutate(data, size, maxSize);
  changeOneValue(document, &state);
  size = json_dumpb(document, (char *)data, maxSize, JSON_COMPACT);
  json_decref(document);
  return size < maxSize ? size : maxSize;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  remove(PROFILE_MANIFEST); // truncating it instead makes some file systems flush
  FILE *file = fopen(PROFILE_MANIFEST, "wb");
  if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
    abort();

  Profile profile;
  AdvisorError error = {""};
  if (!profileLoad(&profile, ".", &error)) {
    if (strncmp(error.message, "./", 2) != 0)
      abort(); // every error names its file
    return 0;
  }
  const float probes[] = {NAN, -INFINITY, 0, 1, INFINITY};
  for (size_t i = 0; i < sizeof probes / sizeof *probes; i++) {
    FeatureVector features;
    for (int feature = 0; feature < FeatureCount; feature++)
      features.values[feature] = probes[i];
    Advice advice = advisorJudge(&profile, CandidateFanout, &features, 0);
    if (advice.vetoed || !isfinite(advice.score))
      abort();
  }
  profileRelease(&profile);
  return 0;
}
