// A 3x3 convolution as one matrix product for each point of a transformed patch.
//
// For a block of patches: transform the inputs; then for each panel, multiply at every point and
// transform back. The transforms would smear a NaN or an infinity over its patch, so a patch that
// is not finite is computed again the direct way, with taps recovered from the points. Their
// signs are stored apart, because an infinity tells a zero from a rounding error.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_WINOGRAD_H
#define TENSORMORPH_KERNELS_SCHEDULE_WINOGRAD_H

#include "plugin/kernels/ir/kernel.h"
#include "plugin/kernels/schedule/summary.h"
#include "plugin/kernels/schedule/tiling.h"

typedef struct {
  const Product *product;
  const Microkernel *microkernel;
  int64_t channels, columns;
  int outputs, points;        // of a patch: along one side, and in all
  Size down, across, patches; // in an image, and in the batch
  Tiling tiling;
  Size blockTiles;
  bool splitsPanels; // among the threads, which otherwise split the tiles
  View input, zeros, packed, signs;
  Size strides[4];                        // of the input
  int64_t transformedPlane, productPlane; // elements of scratch for each point
} WinogradSchedule;

bool allowsWinograd(const Settings *settings, const Product *product);

// Whether the transformed filters are finite, so that the taps can be recovered.
bool transformsSafely(const Product *product);

// These are for patches with that many outputs along one side.
Size countPatches(const Window *window, int outputs);
int64_t winogradBytes(const Target *target, const Product *product, int outputs);
double winogradCycles(const Target *target, const Product *product, int outputs);

// The same estimate without Winograd.
double directCycles(const Target *target, const Product *product);

// An input that is not in memory with dense channels gets a kernel in `before` that puts it there.
WinogradSchedule scheduleWinograd(const Settings *settings, Sequence *before,
                                  const Product *product, int outputs, int vectors,
                                  Summary *summary);

#endif
