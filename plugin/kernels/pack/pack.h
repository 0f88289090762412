// The pack step: the constants that the kernels read get their bytes.
#ifndef TENSORMORPH_KERNELS_PACK_PACK_H
#define TENSORMORPH_KERNELS_PACK_PACK_H

#include "plugin/kernels/schedule/schedule.h"

void packConstants(Arena *arena, const ScheduleList *schedules);

// Does nothing unless the view is of a constant without bytes. They come from arenaDetachable.
void packView(Arena *arena, const View *view);

#endif
