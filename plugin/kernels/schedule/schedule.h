// The schedule step: for each kernel an algorithm, its tiles, their order and the threads' shares.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_SCHEDULE_H
#define TENSORMORPH_KERNELS_SCHEDULE_SCHEDULE_H

#include "plugin/kernels/schedule/attention.h"
#include "plugin/kernels/schedule/channelwise.h"
#include "plugin/kernels/schedule/gather.h"
#include "plugin/kernels/schedule/product.h"
#include "plugin/kernels/schedule/winograd.h"

// The elements are walked as rows of `columns`, in strips of vectors.
typedef struct {
  Size rows, columns, stripVectors;
  Cut vectors;
  bool splitsRows; // among the threads, which otherwise split the vectors
} MapSchedule;

typedef struct {
  const ProductSchedule *before, *after; // null for a link that is not there
  ChannelwiseSchedule middle;
} ChainSchedule;

// Independent sums of a reduction, to hide the latency of an addition.
enum { ReductionSums = 4 };

typedef struct {
  bool byColumns; // each lane has a result of its own, which keeps the order of the op
  Cut strips;
  bool splitsOuter; // among the threads, which otherwise split the strips
} ReductionSchedule;

typedef enum {
  ByMap,
  ByTiles,
  ByWinograd,
  ByChain,
  ByReduction,
  ByResize,
  ByGather,
  ByScatter,
  ByTournament,
  ByAttention,
} Algorithm;

typedef struct {
  const Kernel *kernel;
  Algorithm algorithm;
  Summary summary;
  int threads;
  int64_t mostParts; // that would have enough work each
  bool cramped;      // a faster algorithm would pass max-constant-growth
  union {
    MapSchedule map;
    ProductSchedule product;
    WinogradSchedule winograd;
    ChainSchedule chain;
    ReductionSchedule reduction;
    AttentionSchedule attention;
    IndexingSchedule indexing;
  };
} Schedule;

typedef LIST_OF(const Schedule *) ScheduleList;

// An algorithm may put a kernel before its own.
ScheduleList scheduleKernels(const Settings *settings, const Sequence *sequence);

#endif
