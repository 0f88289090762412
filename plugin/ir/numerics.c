#include "plugin/ir/numerics.h"

#include "plugin/ir/op.h"
#include <string.h>

const OptionSpec fpModeOption = {"fp-mode", OptionText, "relaxed",
                                 "strict: bit-exact only; relaxed: may reassociate and ignore the "
                                 "sign of zero; finite: may also assume no NaN or infinity"};

const char *fpModeName(FpMode mode) {
  static const char *const names[] = {"strict", "relaxed", "finite"};
  return names[mode];
}

bool readFpMode(const PassInstance *pass, MlirContext context, FpMode *mode) {
  const char *text = optionText(pass, &fpModeOption);
  for (int known = FpStrict; known <= FpFinite; known++) {
    *mode = (FpMode)known;
    if (strcmp(text, fpModeName(*mode)) == 0)
      return true;
  }
  return fail(mlirLocationUnknownGet(context),
              "fp-mode: unknown mode '%s'; choose strict, relaxed or finite", text);
}
