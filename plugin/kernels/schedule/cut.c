#include "plugin/kernels/schedule/cut.h"

#include <assert.h>

Cut cutInto(int64_t total, int64_t width) {
  assert(total >= 0 && width > 0);
  return (Cut){ceilDivide(total, width), total / width, width, total % width};
}

Cut cutEvenly(int64_t total, int64_t width) {
  assert(total > 0 && width > 0);
  int64_t count = ceilDivide(total, width), wide = ceilDivide(total, count);
  return (Cut){count, total - (count * (wide - 1)), wide, wide - 1};
}
