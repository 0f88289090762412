// Runs rules over a function until none applies.
#ifndef TENSORMORPH_DRIVER_DRIVER_H
#define TENSORMORPH_DRIVER_DRIVER_H

#include "advisor/advisor.h"
#include "plugin/driver/log.h"

typedef struct {
  RuleOptions rules;
  bool enabled[RewritePassCount];
  const Profile *profile; // NULL applies every legal rewrite
  double minProfit;
  int64_t maxRewrites; // negative: no limit
} DriverOptions;

// `log` may be NULL. Reports an error and returns false if memory runs out.
bool rewriteFunction(MlirOperation function, const DriverOptions *options, DecisionLog *log);

#endif
