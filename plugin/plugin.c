// The entry point that mlir-opt looks for in a pass plugin.
#include "plugin/plugin.h"

#include "plugin/driver/passes.h"
#include "plugin/kernels/passes.h"
#include <stdint.h>

// The layout of mlir::PassPluginLibraryInfo, which only a C++ header declares.
typedef struct {
  uint32_t apiVersion;
  const char *name;
  const char *version;
  void (*registerPasses)(void);
} PassPluginInfo;

enum { PassPluginApiVersion = 1 };

void registerTensorMorphPasses(void) {
  registerRewritePasses();
  registerKernelPasses();
  registerShapePasses();
  registerWeightPasses();
  registerFunctionPasses();
  registerCheckLimitsPass();
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the host finds it by name.
__attribute__((visibility("default"))) PassPluginInfo mlirGetPassPluginInfo(void) {
  return (PassPluginInfo){PassPluginApiVersion, "TensorMorph", TENSORMORPH_VERSION,
                          registerTensorMorphPasses};
}
