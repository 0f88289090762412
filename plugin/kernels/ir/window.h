// The geometry of a window that slides over NHWC images.
#ifndef TENSORMORPH_KERNELS_IR_WINDOW_H
#define TENSORMORPH_KERNELS_IR_WINDOW_H

#include "plugin/kernels/ir/size.h"

typedef struct {
  Size size, outputs;
  int64_t taps, stride, dilation, before, after; // a variable size may leave padding unused
} Axis;

typedef struct {
  Size batch, channels; // only a matrix product has variable channels
  Axis y, x;
} Window;

static inline int64_t spanOf(const Axis *axis) { return ((axis->taps - 1) * axis->dilation) + 1; }
static inline Size paddedSize(const Axis *axis) {
  return sizeAdd(axis->size, axis->before + axis->after);
}
static inline Size windowCount(const Axis *axis) {
  return sizeAdd(sizeDiv(sizeSub(paddedSize(axis), spanOf(axis)), axis->stride), 1);
}

// An axis that the window does not slide along.
static inline Axis plainAxis(Size size) { return (Axis){size, size, 1, 1, 1, 0, 0}; }
static inline bool isPlainAxis(const Axis *axis) {
  return axis->taps == 1 && axis->stride == 1 && axis->before + axis->after == 0;
}

static inline Size outputPixels(const Window *w) {
  return sizeMul(w->batch, sizeMul(w->y.outputs, w->x.outputs));
}
static inline Dims inputShape(const Window *w) {
  return (Dims){4, {w->batch, w->y.size, w->x.size, w->channels}};
}
static inline Dims paddedShape(const Window *w) {
  return (Dims){4, {w->batch, paddedSize(&w->y), paddedSize(&w->x), w->channels}};
}

// Output i of a resize samples the input at (i * denominator + offset) / numerator.
typedef struct {
  Size size, outputs;
  int64_t numerator, denominator, offset;
} Resampling;

#endif
