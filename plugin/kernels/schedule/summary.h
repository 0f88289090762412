// A kernel's work in figures and in words. The figures decide whether it gets threads. They are
// for the typical values of variable sizes, which the words show as ?.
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
Summary summarizeIndexing(const Indexing *op);
Summary summarizeSort(const Sort *sort);
Summary summarizeAttention(const Attention *a);

// A kernel with little work stays on one thread.
int64_t mostPartsOf(const Target *target, const Summary *summary);
int threadsFor(const Settings *settings, const Summary *summary);

#endif
