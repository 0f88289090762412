// The emitters that microkernels.def names.
#ifndef TENSORMORPH_KERNELS_NESTS_DOT_H
#define TENSORMORPH_KERNELS_NESTS_DOT_H

#include "plugin/kernels/emit/vector.h"
#include "plugin/kernels/target/microkernel.h"

// Adds to each lane of `sum` the products of its group of inputs and weights.
MlirValue emitDot(Emitter *e, const Microkernel *microkernel, MlirValue sum, MlirValue inputs,
                  MlirValue weights);

// At most a vector of floats, as the factors of a microkernel for floats.
MlirValue asFloatFactors(Emitter *e, const Microkernel *microkernel, MlirValue floats);

#endif
