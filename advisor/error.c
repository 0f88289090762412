#include "advisor/error.h"

#include <stdarg.h>
#include <stdio.h>

bool advisorFail(AdvisorError *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

bool advisorFailIn(AdvisorError *error, const char *place) {
  AdvisorError cause = *error;
  return advisorFail(error, "%s: %s", place, cause.message);
}
