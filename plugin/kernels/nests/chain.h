// A depthwise convolution or a pool, row by row, with the convolutions before and after it.
// The tensors between them never exist whole: their few live rows stay in the cache.
#ifndef TENSORMORPH_KERNELS_CHAIN_H
#define TENSORMORPH_KERNELS_CHAIN_H

#include "plugin/kernels/nests/channelwise.h"
#include "plugin/kernels/nests/product.h"

// Each link's input is the dense output of the link before it.
typedef struct {
  Product before;
  Channelwise middle;
  Product after;                                   // pointwise
  const Tail *beforeTail, *middleTail, *afterTail; // null for a link that is not there
} Chain;

// Whether chaining pays, for a convolution with weights of that size and the tensor between them.
bool worthChaining(const Window *middle, int64_t weightBytes, const Tensor *between);

void emitChain(const Site *site, const Chain *chain);

#endif
