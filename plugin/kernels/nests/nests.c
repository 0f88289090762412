#include "plugin/kernels/nests/nests.h"

void emitSchedule(Storage *storage, const Settings *settings, const Schedule *schedule) {
  static NestEmitter *const nests[] = {[ByMap] = emitMap,
                                       [ByTiles] = emitProduct,
                                       [ByWinograd] = emitWinograd,
                                       [ByChain] = emitChain,
                                       [ByReduction] = emitReduction,
                                       [ByResize] = emitResize,
                                       [ByGather] = emitGather,
                                       [ByScatter] = emitScatter,
                                       [ByTournament] = emitSort,
                                       [ByAttention] = emitAttention};
  Origin origin = schedule->kernel->origin;
  Builder at = builderBefore(definingOp(storage->values->items[origin.place]));
  at.location = mlirOperationGetLocation(definingOp(storage->values->items[origin.location]));
  Emitter e = beginKernel(storage, settings, at, schedule);
  Loop any = beginIfLess(&e, fixed(0), fixed(resultCount(schedule->kernel)));
  nests[schedule->algorithm](&e, schedule);
  endPlainLoop(&e, &any);
  endKernel(&e, schedule);
}
