// Nearest and bilinear resampling of NHWC images.
#ifndef TENSORMORPH_KERNELS_RESIZE_H
#define TENSORMORPH_KERNELS_RESIZE_H

#include "plugin/kernels/emit/program.h"

// Output i samples the input at (i * denominator + offset) / numerator.
typedef struct {
  int64_t size, outputs, numerator, denominator, offset;
} Resampling;

typedef struct {
  int64_t batch, channels;
  Resampling y, x;
  bool bilinear; // integers then come out as i32, scaled by both numerators
  Program input;
} Resize;

void emitResize(const Site *site, const Resize *resize, const Tail *tail);

#endif
