// Schedules as text.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_PRINT_H
#define TENSORMORPH_KERNELS_SCHEDULE_PRINT_H

#include "plugin/kernels/schedule/schedule.h"
#include "plugin/support/text.h"

// One line, without its end.
void printSchedule(Text *text, const Schedule *schedule);

#endif
