// What became of each function: its kernels, the ops left to stock lowering, and its memory.
#ifndef TENSORMORPH_KERNELS_INVENTORY_H
#define TENSORMORPH_KERNELS_INVENTORY_H

#include "plugin/kernels/llvm/workspace.h"

// Functions can be added from several threads.
typedef struct Inventory Inventory;

// For a PassSpec's state.
void *createInventory(void);
void destroyInventory(void *inventory);

void recordKernels(Arena *arena, Inventory *inventory, MlirOperation function);
void recordMemory(Inventory *inventory, MlirOperation function, MemoryUse use);
// Adds the bytes of the constants before and after packing.
void recordWeights(Inventory *inventory, int64_t source, int64_t stored);
bool writeInventory(Inventory *inventory, MlirLocation location, const char *path);

#endif
