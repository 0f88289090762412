// A kernel's work in figures and in words. The figures decide whether it gets threads.
#ifndef TENSORMORPH_KERNELS_SCHEDULE_SUMMARY_H
#define TENSORMORPH_KERNELS_SCHEDULE_SUMMARY_H

#include "plugin/kernels/ir/kernel.h"
#include "plugin/kernels/target/target.h"

typedef struct {
  const char *kind;
  char description[240];
  double flops, bytes;
} Summary;

Summary summarizeMap(const Tail *map);
Summary summarizeProduct(const Product *product);
Summary summarizeChain(const Chain *chain);
Summary summarizeReduction(const Reduction *reduction);
Summary summarizeResize(const Resize *resize);

// A kernel with little work stays on one thread.
int threadsFor(const Settings *settings, const Summary *summary);

#endif
