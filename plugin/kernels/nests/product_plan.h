// How a product is cut up, and its weights packed to match.
#ifndef TENSORMORPH_KERNELS_PRODUCT_PLAN_H
#define TENSORMORPH_KERNELS_PRODUCT_PLAN_H

#include "plugin/kernels/nests/product.h"
#include "plugin/kernels/nests/tile.h"

typedef struct {
  Product product;
  const Tail *tail;
  int64_t matrices, rows; // no tile has rows of two matrices
  bool staged;
  Layout rowStarts, steps; // in the input, or in its staged form
  int64_t run;             // integers: consecutive elements of the depth, several to a step
  Tiling tiling;
  int64_t columnElements, weightBytes; // of packed weights
  int64_t groupPanels, blockTiles;
  View packed;  // no buffer if the weights are packed when the code runs
  View offsets; // what each column's sum needs if the padding is not zero
} ProductPlan;

// With `byImageRow`, each row of the output images is a matrix, to be computed when it is needed.
ProductPlan planProduct(const Site *site, const Product *product, const Tail *tail,
                        bool byImageRow);

// The elements of scratch that a block of that many tiles is staged in.
int64_t blockCount(const ProductPlan *plan, int64_t tiles);

// Within a kernel, on one thread.
void emitMatrix(Emitter *e, const ProductPlan *plan, Index matrix);

#endif
