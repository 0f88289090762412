// Kernels without an anchor: elementwise work, copies and transposes.
#ifndef TENSORMORPH_KERNELS_MAP_H
#define TENSORMORPH_KERNELS_MAP_H

#include "plugin/kernels/emit/program.h"

void emitMap(const Site *site, const Tail *tail);
void copyView(const Site *site, const View *from, const View *to);

// A constant is copied now, anything else when the code runs.
View denseCopy(const Site *site, const View *view);

// The program's value in memory: the view that it merely reads, or a new dense one.
View materialize(const Site *site, const Program *program);

// The same for a tensor of that shape, with one stride an axis and 1 for the last.
View materializeRows(const Site *site, const Program *program, const Shape *shape,
                     int64_t *strides);

#endif
