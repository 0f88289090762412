// tensormorph-check-limits: refuses a model past the limits, before any other pass works on it.
#include "plugin/driver/passes.h"

#include "plugin/driver/guarded.h"
#include "plugin/ir/limits.h"

static const OptionSpec sizesOption = {"sizes", OptionBool, "true",
                                       "Also check the sizes that only code generation limits"};

static bool check(Arena *arena, PassInstance *pass, MlirOperation root) {
  return !optionBool(pass, &sizesOption) || checkSizes(arena, root);
}

void registerCheckLimitsPass(void) {
  static const OptionSpec *const options[] = {&sizesOption, NULL};
  static const Work work = {.run = check};
  static const PassSpec spec = {.name = "tensormorph-check-limits",
                                .summary = "Refuse nesting and sizes past the limits",
                                .options = options,
                                .run = runWork,
                                .data = &work};
  hostRegisterPass(&spec);
}
