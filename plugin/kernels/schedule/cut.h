// A range cut into some pieces of one width, followed by some of a smaller one.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_CUT_H
#define TENSORMORPH_KERNELS_SCHEDULE_CUT_H

#include "plugin/kernels/ir/size.h"

typedef struct {
  Size total, count, wideCount;
  int64_t width, narrowWidth;
  bool ragged;   // the narrow piece has the full width, with the lanes past the total masked
  bool overlaps; // narrow pieces that would pass the total move back, and repeat some work
} Cut;

// All pieces are whole but the last.
Cut cutInto(Size total, int64_t width);

// As few pieces as that, but their widths differ by at most one. A variable total must be at least
// the narrow width.
Cut cutEvenly(Size total, int64_t width);

// The even length of as few runs as have at most that many items each.
static inline Size evenLength(Size items, Size most) {
  return sizeCeil(items, sizeCeil(items, most));
}

// Code for one thread may get more when it runs, so it too splits what a few could share.
static inline int plannedThreads(int threads) { return threads > 1 ? threads : 4; }

// The share of `count` items that the thread with the most gets.
static inline double busiestShare(Size count, int threads) {
  return (double)ceilDivide(typical(count), plannedThreads(threads)) / (double)typical(count);
}

#endif
