// Chooses one packed form for each matrix of weights, for all the products that use it.
//
// The panels get the width that is fastest over all uses. Winograd's forms are larger than the
// weights, so they go to the matrices that save the most time for each byte, while there is room.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_FORMS_H
#define TENSORMORPH_KERNELS_SCHEDULE_FORMS_H

#include "plugin/kernels/schedule/product.h"

// Start with the first two fields.
typedef struct {
  const Settings *settings;
  Constants *constants;
  LIST_OF(struct SharedMatrix *) matrices;
  PointerMap positions;
} Forms;

// First for every product, then chooseForms once, then formOf.
void noteProduct(Forms *forms, const Product *product, bool byImageRow);
void chooseForms(Forms *forms);
Form formOf(Forms *forms, const Product *product, bool byImageRow);

#endif
