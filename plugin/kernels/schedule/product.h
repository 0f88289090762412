// How a product is cut up, and its weights packed to match. From the outside in:
//   matrices  of a batch with weights of its own
//   blocks    of rows, staged together
//   groups    of panels that fit the second-level cache, while the next group is fetched
//   tiles     of rows, each of which meets every panel of the group
#ifndef TENSORMORPH_KERNELS_SCHEDULE_PRODUCT_H
#define TENSORMORPH_KERNELS_SCHEDULE_PRODUCT_H

#include "plugin/kernels/ir/kernel.h"
#include "plugin/kernels/ir/narrow.h"
#include "plugin/kernels/schedule/tiling.h"

// A product reads its input in place if it can. One that must be padded, widened or computed first
// is staged a few rows at a time, in scratch that stays in the cache.
typedef enum {
  InPlace,
  StagedPixels, // NHWC
  StagedPlanes, // the input keeps its channels apart, so each staged row does too
} Staging;

// What the threads share out.
typedef enum { SplitMatrices, SplitTiles, SplitPanels } Split;

typedef struct ProductSchedule {
  Product product; // with all its pixels along one axis, if the window does not slide
  const Microkernel *microkernel;
  int64_t factorZero;  // tiles multiply the input less this
  Size matrices, rows; // no tile has rows of two matrices
  Staging staging;
  Size planeStrides[4];    // of an input that is staged in planes
  Layout rowStarts, steps; // in the input, or in its staged form
  int64_t run;             // consecutive elements of the depth, which steps take in groups
  Tiling tiling;
  int64_t packedWidth; // of a panel of packed weights; a low tile takes several
  Size columnElements; // of packed weights
  int64_t groupPanels;
  Size blockTiles;
  Size stagedElements;             // the scratch of one block
  bool fetchesPanels, fetchesRows; // for the next group, and for the next tile
  Split split;
  View packed;  // no buffer if the weights are packed when the code runs
  View spills;  // no buffer if there are none
  View offsets; // what each column's sum needs if the padding is not zero

  NarrowPanels narrow;    // if it has bits, `packed` is its words
  bool widensInRegisters; // and not into scratch, a group of panels at a time
  bool quantizesInput;    // to blocks of integers, each followed by its scale, when it is staged

  // What takes its place when the code runs with fewer rows than its lowest tile has.
  const struct ProductSchedule *thinner;
} ProductSchedule;

// What a padded element, or any other that stands for zero, is as a factor.
static inline int64_t paddingOf(const ProductSchedule *s) {
  return s->product.inputZero - s->factorZero;
}

static inline bool readsPacked(const ProductSchedule *s) {
  return s->packed.buffer && (!s->narrow.bits || s->widensInRegisters);
}
static inline Size storedColumnElements(const ProductSchedule *s) {
  return s->narrow.bits ? sized(columnWords(&s->narrow)) : s->columnElements;
}
static inline int64_t stagedBlockElements(const ProductSchedule *s) {
  return ScaleBlock + (elementBytes(ElementF32) / elementBytes(s->microkernel->factor));
}
// Floats fill their last step with zeros, since a neighbour's infinity would spoil its sum.
static inline Size stagedPixelElements(const ProductSchedule *s, const Window *w) {
  if (s->quantizesInput)
    return sizeMul(sizeDiv(w->channels, ScaleBlock), stagedBlockElements(s));
  return isHalf(s->microkernel->factor) ? sizeRoundUp(w->channels, s->microkernel->group)
                                        : w->channels;
}

// How a product gets its weights.
typedef struct {
  int outputs;                    // along one side of a Winograd patch; zero for plain tiles
  int vectors;                    // of a panel
  bool cramped;                   // a faster form would pass max-constant-growth
  const Microkernel *microkernel; // of plain tiles
  const Narrow *narrow;           // may be null
} Form;
View distinctWeights(const Product *product);
bool packsAtCompileTime(const Product *product);

// With `byImageRow`, each row of the output images is a matrix, to be computed when it is needed.
Size countMatrices(const Product *product, bool byImageRow);

ProductSchedule scheduleProduct(const Settings *settings, Constants *constants,
                                const Product *product, bool byImageRow, const Form *form,
                                int threads);

#endif
