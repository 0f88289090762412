#include "plugin/kernels/schedule/cut.h"

#include <assert.h>

Cut cutInto(Size total, int64_t width) {
  assert(highestOf(total) >= 0 && width > 0);
  Size whole = sizeDiv(total, width), rest = sizeSub(total, sizeMul(whole, width));
  return (Cut){total,
               sizeCeil(total, width),
               whole,
               width,
               isKnown(rest) ? known(rest) : width,
               .ragged = !isKnown(rest)};
}

Cut cutEvenly(Size total, int64_t width) {
  assert(highestOf(total) > 0 && width > 0);
  if (!isKnown(total) && isMultiple(total, width))
    return cutInto(total, width);
  Size count = sizeCeil(total, width);
  int64_t wide = isKnown(total) ? ceilDivide(known(total), known(count)) : width;
  Size wideCount = sizeMax(sizeSub(total, sizeMul(count, wide - 1)), 0);
  return (Cut){total, count, wideCount, wide, wide - 1, .overlaps = !isKnown(total)};
}
