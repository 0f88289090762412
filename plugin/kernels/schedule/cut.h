// A range cut into some pieces of one width, followed by some of a smaller one.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_CUT_H
#define TENSORMORPH_KERNELS_SCHEDULE_CUT_H

#include "plugin/support/numbers.h"

typedef struct {
  int64_t count, wideCount, width, narrowWidth;
} Cut;

// All pieces are whole but the last.
Cut cutInto(int64_t total, int64_t width);

// As few pieces as that, but their widths differ by at most one.
Cut cutEvenly(int64_t total, int64_t width);

static inline int64_t cutTotal(const Cut *cut) {
  return (cut->wideCount * cut->width) + ((cut->count - cut->wideCount) * cut->narrowWidth);
}

// The share of `count` items that the thread with the most gets.
static inline double busiestShare(int64_t count, int threads) {
  return (double)ceilDivide(count, threads) / (double)count;
}

#endif
