// Why a profile cannot be used, in words for the user.
#ifndef TENSORMORPH_ADVISOR_ERROR_H
#define TENSORMORPH_ADVISOR_ERROR_H

#include <stdbool.h>

typedef struct {
  char message[2048];
} AdvisorError;

// Sets the message and returns false.
__attribute__((format(printf, 2, 3))) bool advisorFail(AdvisorError *error, const char *format,
                                                       ...);

// Sets the message to the meaning of errno and returns false.
bool advisorFailWithErrno(AdvisorError *error);

// Puts "place: " before the message and returns false.
bool advisorFailIn(AdvisorError *error, const char *place);

#endif
