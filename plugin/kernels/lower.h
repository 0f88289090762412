// Replaces TOSA ops with kernels on buffers, and leaves the ops that it does not know.
#ifndef TENSORMORPH_KERNELS_LOWER_H
#define TENSORMORPH_KERNELS_LOWER_H

#include "plugin/kernels/infer/infer.h"
#include "plugin/kernels/pack/pack.h"
#include "plugin/kernels/target/target.h"

// Changes nothing outside the functions, so several calls can run at once.
bool lowerFunctions(Shapes *shapes, const Settings *settings, const OpList *functions,
                    Deferrals *deferralsOrNull);

#endif
