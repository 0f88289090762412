// A 3x3 convolution as one matrix product for each point of a transformed patch.
//
// For a block of patches: transform the inputs; then for each panel, multiply at every point and
// transform back. The transforms would smear a NaN or an infinity over its patch, so a patch that
// is not finite is computed again the direct way, with taps recovered from the points. Their
// signs are stored apart, because an infinity tells a zero from a rounding error.
//
// Integers take the same steps in pairs of i16, and are exact.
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
  View input, packed;
  View zeros;                             // a pixel of padding
  View signs;                             // only for floats
  Size strides[4];                        // of the input
  int64_t transformedPlane, productPlane; // elements of scratch for each point
} WinogradSchedule;

bool allowsWinograd(const Settings *settings, const Product *product);

const Microkernel *winogradMicrokernel(const Settings *settings, const Product *product);

// The side of the largest patch whose numbers all stay in range, or zero.
int mostSafeOutputs(const Product *product);

// These are for patches with that many outputs along one side.
Size countPatches(const Window *window, int outputs);
int64_t winogradBytes(const Target *target, const Product *product, int outputs);
double winogradCycles(const Target *target, const Microkernel *microkernel, const Product *product,
                      int outputs);

// The same estimate without Winograd.
double directCycles(const Target *target, const Microkernel *microkernel, const Product *product);

// An input that is not in memory with dense channels gets a kernel in `before` that puts it there.
WinogradSchedule scheduleWinograd(const Settings *settings, Sequence *before,
                                  const Product *product, int outputs, int vectors,
                                  Summary *summary);

#endif
