#ifndef TENSORMORPH_KERNELS_PASSES_H
#define TENSORMORPH_KERNELS_PASSES_H

// tensormorph-lower-kernels and tensormorph-to-llvm.
void registerKernelPasses(void);

#endif
