// The emit step: a schedule becomes loops and vectors. Each nest fills the frame of one kernel.
#ifndef TENSORMORPH_KERNELS_NESTS_NESTS_H
#define TENSORMORPH_KERNELS_NESTS_NESTS_H

#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/schedule/schedule.h"

typedef void NestEmitter(Emitter *e, const Schedule *schedule);

NestEmitter emitMap, emitProduct, emitWinograd, emitChain, emitReduction, emitResize, emitGather,
    emitScatter, emitSort, emitAttention;

void emitSchedule(Storage *storage, const Settings *settings, const Schedule *schedule);

#endif
