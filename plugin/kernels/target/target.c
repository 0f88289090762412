#include "plugin/kernels/target/target.h"

#include "plugin/support/numbers.h"
#include <string.h>

#define AVX2 "\"+avx2\", \"+fma\""
#define AVX512 AVX2 ", \"+avx512f\", \"+avx512bw\", \"+avx512dq\", \"+avx512vl\""
#define VNNI AVX512 ", \"+avx512vnni\""
#define DOT "\"+dotprod\""

// Tuned on AMD's Zen 3 and Zen 4. No other core has figures of its own yet.
static const Costs zen = {.multiplyAddsPerCycle = 2,
                          .loadsPerCycle = 2,
                          .multiplyAddLatencyCycles = 4,
                          .twoStageDotSteps = 1.6,
                          .panelLoadCycles = 0.1,
                          .memoryBytesPerCycle = 6,
                          .unhiddenShare = 0.3,
                          .wakeFlops = 4e5,
                          .wakeBytes = 2e5,
                          .streamedAheadBytes = 1 << 10,
                          .prefetchReachBytes = 2 << 10,
                          .gatheredLines = 128,
                          .timelyWeightBytes = 32 << 10,
                          .panelGroupBytes = 128 << 10,
                          .cachedWeightBytes = 256 << 10,
                          .smallStageBytes = 64 << 10,
                          .largeStageBytes = 640 << 10,
                          .smallPatchBytes = 256 << 10,
                          .largePatchBytes = 1280 << 10,
                          .cachedInputBytes = 256 << 10,
                          .fetchedRowBytes = 8 << 10,
                          .inputBlockBytes = 2 << 20,
                          .smallestChainedBytes = 256 << 10,
                          .largestChainWeightBytes = 64 << 10,
                          .narrowestChainPixels = 20,
                          .transformCycles = 3.5,
                          .winogradTimeShare = 0.9};

static const Target targets[] = {
    {"avx512bf16",
     16,
     8,
     32,
     &zen,
     {"sse2", "fma", "vnni", "avx512bf16"},
     VNNI ", \"+avx512bf16\""},
    {"avx512vnni", 16, 8, 32, &zen, {"sse2", "fma", "vnni"}, VNNI},
    {"avx512", 16, 8, 32, &zen, {"sse2", "fma", "ssse3"}, AVX512},
    {"avxvnni", 8, 8, 16, &zen, {"sse2", "fma", "vnni"}, AVX2 ", \"+avxvnni\""},
    {"avx2", 8, 8, 16, &zen, {"sse2", "fma", "ssse3"}, AVX2},
    {"sse2", 4, 4, 16, &zen, {"sse2"}, NULL},
    {"neoni8mm", 4, 4, 32, &zen, {"fma", "dotprod", "i8mm", "bf16"}, DOT ", \"+i8mm\", \"+bf16\""},
    {"neondot", 4, 4, 32, &zen, {"fma", "dotprod"}, DOT},
    {"neon", 4, 4, 32, &zen, {"fma"}, NULL},
    {"scalar", 1, 1, 16, &zen, {NULL}, NULL},
};

const Target *findTarget(const char *name) {
  for (int i = 0; i < COUNT_OF(targets); i++)
    if (strcmp(name, targets[i].name) == 0)
      return &targets[i];
  return NULL;
}

static const char *bestName(bool (*has)(const char *feature)) {
  // Only AMD's cores, which alone have SSE4a, multiply faster with vdpbf16ps than in f32.
  if (has("avx512bf16") && has("avx512vnni") && has("sse4a"))
    return "avx512bf16";
  if (has("avx512bw") && has("avx512dq") && has("avx512vl"))
    return has("avx512vnni") ? "avx512vnni" : "avx512";
  if (has("avx2") && has("fma"))
    return has("avxvnni") ? "avxvnni" : "avx2";
  if (has("sse2"))
    return "sse2";
  if (has("dotprod"))
    return has("i8mm") && has("bf16") ? "neoni8mm" : "neondot";
  return has("neon") ? "neon" : "scalar";
}

const Target *targetFor(bool (*has)(const char *feature)) { return findTarget(bestName(has)); }

bool hasExtension(const Target *target, const char *extension) {
  for (int i = 0; i < MaxExtensions && target->extensions[i]; i++)
    if (strcmp(extension, target->extensions[i]) == 0)
      return true;
  return false;
}
