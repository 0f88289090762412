// Where a gather finds a constant table. A language model's last product often has the embedding
// table, transposed, for its weights. The gather then reads that product's panels.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_GATHER_H
#define TENSORMORPH_KERNELS_SCHEDULE_GATHER_H

#include "plugin/kernels/schedule/product.h"

typedef struct {
  Indexing op;         // its table may be the panels of a product
  NarrowPanels narrow; // if it has words, the table's rows are their columns
} IndexingSchedule;

// Whether the table was the product's weights. Exporters and folding may have made them a copy.
bool sharePanels(Constants *constants, const ProductSchedule *product, IndexingSchedule *gather);

// For a table that no product shares.
void keepTableNarrow(Constants *constants, IndexingSchedule *gather);

#endif
