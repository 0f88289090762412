// The pack step: the constants that the kernels read get their bytes.
#ifndef TENSORMORPH_KERNELS_PACK_PACK_H
#define TENSORMORPH_KERNELS_PACK_PACK_H

#include "plugin/kernels/schedule/schedule.h"

// The bytes come from arenaDetachable.
void packConstants(const Sequence *sequence, const ScheduleList *schedules);

#endif
