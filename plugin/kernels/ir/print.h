// Kernels as text, one line for each part.
//
// A view prints as buffer:element+offset[size*stride, ...]. Buffers are numbered as they come,
// after a letter: t for our tensors, x for foreign ones, c for constants, v for cells, i for
// counts.
#ifndef TENSORMORPH_KERNELS_IR_PRINT_H
#define TENSORMORPH_KERNELS_IR_PRINT_H

#include "plugin/kernels/ir/kernel.h"
#include "plugin/support/text.h"

// Start with the arena.
typedef struct {
  Arena *arena;
  Text text;
  PointerMap numbers; // of buffers
} Printer;

// Like textFormat, where the only conversion is $, for the next of the sizes.
void printSizes(Text *text, const char *format, const Size *sizes);

void printLayout(Text *text, const Layout *layout);
void printView(Printer *printer, const View *view);
void printKernel(Printer *printer, const Kernel *kernel);

#endif
