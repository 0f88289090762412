#include "plugin/kernels/target.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/op.h"
#include <string.h>

static const Target targets[] = {
    {"avx512", 16, 32, true, "\"+avx512f\", \"+avx512bw\", \"+avx512dq\", \"+avx512vl\", \"+fma\"",
     "llvm.x86.avx512.pmaddw.d.512"},
    {"avx2", 8, 16, true, "\"+avx2\", \"+fma\"", "llvm.x86.avx2.pmadd.wd"},
    {"sse2", 4, 16, false, NULL, "llvm.x86.sse2.pmadd.wd"},
    {"neon", 4, 32, true, NULL, NULL},
    {"scalar", 1, 16, false, NULL, NULL},
};

static const char *hostTargetName(void) {
  if (hostCpuHas("avx512bw") && hostCpuHas("avx512dq") && hostCpuHas("avx512vl"))
    return "avx512";
  if (hostCpuHas("avx2") && hostCpuHas("fma"))
    return "avx2";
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
