#include "advisor/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool advisorFail(AdvisorError *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

bool advisorFailWithErrno(AdvisorError *error) {
  char buffer[128];
  return advisorFail(error, "%s", strerror_r(errno, buffer, sizeof buffer));
}

bool advisorFailIn(AdvisorError *error, const char *place) {
  AdvisorError cause = *error;
  return advisorFail(error, "%s: %s", place, cause.message);
}
