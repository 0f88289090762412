// Follows a constant's recipe.
#ifndef TENSORMORPH_KERNELS_PACK_BYTES_H
#define TENSORMORPH_KERNELS_PACK_BYTES_H

#include "plugin/kernels/ir/constants.h"
#include "plugin/packing/deferred.h"

// `bytes` starts as zeros.
void writeConstant(const Buffer *buffer, void *bytes);

// For a form: describes it, and gives its coded matrix, from arenaDetachable.
void *deferConstant(Arena *arena, const Buffer *buffer, Deferred *deferred);

#endif
