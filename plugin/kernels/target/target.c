#include "plugin/kernels/target/target.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/op.h"
#include <string.h>

#define AVX2 "\"+avx2\", \"+fma\""
#define AVX512 AVX2 ", \"+avx512f\", \"+avx512bw\", \"+avx512dq\", \"+avx512vl\""

#define PAIR_DOT_256 "llvm.x86.avx2.pmadd.wd"
#define PAIR_DOT_512 "llvm.x86.avx512.pmaddw.d.512"
#define QUAD_DOT_256 "llvm.x86.avx512.vpdpbusd.256"
#define QUAD_DOT_512 "llvm.x86.avx512.vpdpbusd.512"

static const Target halfAvx512 = {NULL, 8, 32, true, NULL, PAIR_DOT_256, NULL, NULL};
static const Target halfAvx512Vnni = {NULL, 8, 32, true, NULL, PAIR_DOT_256, QUAD_DOT_256, NULL};

static const Target targets[] = {
    {"avx512vnni", 16, 32, true, AVX512 ", \"+avx512vnni\"", PAIR_DOT_512, QUAD_DOT_512,
     &halfAvx512Vnni},
    {"avx512", 16, 32, true, AVX512, PAIR_DOT_512, NULL, &halfAvx512},
    {"avxvnni", 8, 16, true, AVX2 ", \"+avxvnni\"", PAIR_DOT_256, QUAD_DOT_256, NULL},
    {"avx2", 8, 16, true, AVX2, PAIR_DOT_256, NULL, NULL},
    {"sse2", 4, 16, false, NULL, "llvm.x86.sse2.pmadd.wd", NULL, NULL},
    {"neon", 4, 32, true, NULL, NULL, NULL, NULL},
    {"scalar", 1, 16, false, NULL, NULL, NULL, NULL},
};

static const char *hostTargetName(void) {
  if (hostCpuHas("avx512bw") && hostCpuHas("avx512dq") && hostCpuHas("avx512vl"))
    return hostCpuHas("avx512vnni") ? "avx512vnni" : "avx512";
  if (hostCpuHas("avx2") && hostCpuHas("fma"))
    return hostCpuHas("avxvnni") ? "avxvnni" : "avx2";
  if (hostCpuHas("sse2"))
    return "sse2";
  return hostCpuHas("neon") ? "neon" : "scalar";
}

const Target *findTarget(const char *name) {
  if (strcmp(name, "host") == 0)
    name = hostTargetName();
  for (int i = 0; i < COUNT_OF(targets); i++)
    if (strcmp(name, targets[i].name) == 0)
      return &targets[i];
  return NULL;
}
