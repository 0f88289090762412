#include "processor.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>

enum { Eax, Ebx, Ecx, Edx };
// The registers that the operating system must save, as bits of XCR0.
enum { Ymm = 0x6, Zmm = 0xe6 };

typedef struct {
  const char *name;
  unsigned leaf, subleaf, word, bit, saved;
} Feature;

static const Feature features[] = {
    {"pni", 1, 0, Ecx, bit_SSE3, 0},
    {"ssse3", 1, 0, Ecx, bit_SSSE3, 0},
    {"sse4_1", 1, 0, Ecx, bit_SSE4_1, 0},
    {"sse4_2", 1, 0, Ecx, bit_SSE4_2, 0},
    {"popcnt", 1, 0, Ecx, bit_POPCNT, 0},
    {"movbe", 1, 0, Ecx, bit_MOVBE, 0},
    {"avx", 1, 0, Ecx, bit_AVX, Ymm},
    {"fma", 1, 0, Ecx, bit_FMA, Ymm},
    {"f16c", 1, 0, Ecx, bit_F16C, Ymm},
    {"bmi1", 7, 0, Ebx, bit_BMI, 0},
    {"bmi2", 7, 0, Ebx, bit_BMI2, 0},
    {"avx2", 7, 0, Ebx, bit_AVX2, Ymm},
    {"avx512f", 7, 0, Ebx, bit_AVX512F, Zmm},
    {"avx512bw", 7, 0, Ebx, bit_AVX512BW, Zmm},
    {"avx512cd", 7, 0, Ebx, bit_AVX512CD, Zmm},
    {"avx512dq", 7, 0, Ebx, bit_AVX512DQ, Zmm},
    {"avx512vl", 7, 0, Ebx, bit_AVX512VL, Zmm},
    {"avx512_vnni", 7, 0, Ecx, bit_AVX512VNNI, Zmm},
    {"avx_vnni", 7, 1, Eax, bit_AVXVNNI, Ymm},
    {"avx512_bf16", 7, 1, Eax, bit_AVX512BF16, Zmm},
    {"abm", 0x80000001, 0, Ecx, bit_LZCNT, 0},
    {"sse4a", 0x80000001, 0, Ecx, bit_SSE4a, 0},
};

static unsigned cpuidWord(unsigned leaf, unsigned subleaf, unsigned word) {
  unsigned words[4] = {0};
  __get_cpuid_count(leaf, subleaf, &words[Eax], &words[Ebx], &words[Ecx], &words[Edx]);
  return words[word];
}

static unsigned savedRegisters(void) {
  unsigned saved = 0;
  if (cpuidWord(1, 0, Ecx) & bit_OSXSAVE)
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return saved;
}

static bool isPresent(const Feature *f) {
  return (cpuidWord(f->leaf, f->subleaf, f->word) & f->bit) &&
         (savedRegisters() & f->saved) == f->saved;
}

#else
#include <sys/auxv.h>

typedef struct {
  const char *name;
  unsigned long word;
  int bit;
} Feature;

static const Feature features[] = {
    {"asimddp", AT_HWCAP, 20}, {"i8mm", AT_HWCAP2, 13}, {"bf16", AT_HWCAP2, 14}};

static bool isPresent(const Feature *f) { return getauxval(f->word) >> f->bit & 1; }
#endif

static bool isLeftOut(const char *feature) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): C has no other way to read the environment.
  const char *list = getenv("TENSORMORPH_WITHOUT");
  size_t length = strlen(feature);
  for (const char *at = list; at && (at = strstr(at, feature)); at += length)
    if ((at == list || strchr(", ", at[-1])) && strchr(", ", at[length]))
      return true;
  return false;
}

bool processorHas(const char *feature) {
  for (size_t i = 0; i < sizeof features / sizeof *features; i++)
    if (strcmp(features[i].name, feature) == 0)
      return isPresent(&features[i]) && !isLeftOut(feature);
  return false;
}
