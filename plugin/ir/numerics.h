// How far floating-point results may move. Each mode allows all that the ones before it do.
#ifndef TENSORMORPH_IR_NUMERICS_H
#define TENSORMORPH_IR_NUMERICS_H

#include "plugin/host/passes.h"

typedef enum {
  FpStrict,  // bit-exact only
  FpRelaxed, // may reassociate and ignore the sign of zero
  FpFinite,  // may also assume that there is no NaN or infinity
} FpMode;

extern const OptionSpec fpModeOption;

// Reports an error and returns false if the option names no mode.
bool readFpMode(const PassInstance *pass, MlirContext context, FpMode *mode);

const char *fpModeName(FpMode mode);

#endif
