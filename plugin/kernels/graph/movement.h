// Ops that only move data. Most become views, and cost nothing.
#ifndef TENSORMORPH_KERNELS_MOVEMENT_H
#define TENSORMORPH_KERNELS_MOVEMENT_H

#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/graph/graph.h"

// RoleView, RoleJoin, or RoleForeign for any other op.
Role movementRole(const Node *node);

// Whether the op leaves every element at its row-major index.
bool keepsOrder(const Node *node);

// How many of a join's inputs hold its data, and where one of them starts.
int joinedCount(const Node *join);
void joinStarts(const Node *join, int input, int64_t *starts);

View lowerView(const Site *site, const Node *node);

// Copies the inputs that were not written in place, and fills a pad's border.
void lowerJoin(const Site *site, const Node *join);

#endif
