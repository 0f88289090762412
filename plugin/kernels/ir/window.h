// The geometry of a window that slides over NHWC images.
#ifndef TENSORMORPH_KERNELS_IR_WINDOW_H
#define TENSORMORPH_KERNELS_IR_WINDOW_H

#include "plugin/tosa/types.h"

typedef struct {
  int64_t size, outputs, taps, stride, dilation, before, after;
} Axis;

typedef struct {
  int64_t batch, channels;
  Axis y, x;
} Window;

static inline int64_t spanOf(const Axis *axis) { return ((axis->taps - 1) * axis->dilation) + 1; }
static inline int64_t paddedSize(const Axis *axis) {
  return axis->before + axis->size + axis->after;
}

// An axis that the window does not slide along.
static inline Axis plainAxis(int64_t size) { return (Axis){size, size, 1, 1, 1, 0, 0}; }
static inline bool isPlainAxis(const Axis *axis) {
  return axis->taps == 1 && axis->stride == 1 && paddedSize(axis) == axis->size;
}

static inline int64_t outputPixels(const Window *w) {
  return w->batch * w->y.outputs * w->x.outputs;
}
static inline Shape inputShape(const Window *w) {
  return (Shape){4, {w->batch, w->y.size, w->x.size, w->channels}};
}
static inline Shape paddedShape(const Window *w) {
  return (Shape){4, {w->batch, paddedSize(&w->y), paddedSize(&w->x), w->channels}};
}

// Output i of a resize samples the input at (i * denominator + offset) / numerator.
typedef struct {
  int64_t size, outputs, numerator, denominator, offset;
} Resampling;

#endif
