// The pack step: the constants that the kernels read get their bytes.
#ifndef TENSORMORPH_KERNELS_PACK_PACK_H
#define TENSORMORPH_KERNELS_PACK_PACK_H

#include "plugin/kernels/schedule/schedule.h"
#include "plugin/packing/deferred.h"

// The forms that are left for the library to make.
typedef struct {
  LIST_OF(Deferred) forms;
  PointerMap positions; // by the address of the coded matrix
} Deferrals;

// The bytes come from arenaDetachable. With `deferrals`, a form gets its coded matrix instead.
void packConstants(const Sequence *sequence, const ScheduleList *schedules, Deferrals *deferrals);

#endif
