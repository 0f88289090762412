// Memory that lives as long as one lowering, and a map kept in it.
#ifndef TENSORMORPH_KERNELS_HEAP_H
#define TENSORMORPH_KERNELS_HEAP_H

#include <mlir-c/IR.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Heap Heap;

// Runs `work` with a fresh heap and frees it. If memory runs out, `work` is abandoned where it
// stands and an error is reported, so the code within need not check allocations.
bool withHeap(bool (*work)(Heap *heap, MlirOperation root, void *data), MlirOperation root,
              void *data);

// Zeroed.
void *heapAllocate(Heap *heap, size_t count, size_t size);
#define NEW(heap, Type, count) ((Type *)heapAllocate(heap, (size_t)(count), sizeof(Type)))

// Zeroed, and the caller's to free: for data that outlives the heap.
void *heapAllocateOwned(Heap *heap, size_t size);

// Start both from {.heap = heap}.
typedef struct {
  Heap *heap;
  void **items;
  int count, capacity;
} List;

typedef struct {
  Heap *heap;
  struct MapEntry *entries;
  size_t count, capacity;
} Map;

void listAppend(List *list, void *item);

// Null if absent.
void *mapGet(const Map *map, const void *key);
void mapPut(Map *map, const void *key, void *value);

// The ops of that name within `root`, or all for a null name; inner ops before outer ones.
List collectOps(Heap *heap, MlirOperation root, const char *name);
static inline MlirOperation opAt(const List *ops, int index) {
  return (MlirOperation){ops->items[index]};
}

#endif
