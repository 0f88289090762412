// The fuse step: nodes become a sequence of kernels.
#ifndef TENSORMORPH_KERNELS_FUSE_FUSE_H
#define TENSORMORPH_KERNELS_FUSE_FUSE_H

#include "plugin/kernels/ir/graph.h"
#include "plugin/kernels/ir/kernel.h"
#include "plugin/kernels/target/costs.h"

Sequence fuseNodes(Constants *constants, const Costs *costs, const NodeList *nodes);

#endif
