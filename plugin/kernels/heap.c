#include "plugin/kernels/heap.h"

#include "plugin/ir/op.h"
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Block {
  struct Block *next;
  max_align_t data[];
} Block;

struct Heap {
  Block *blocks;
  jmp_buf exhausted;
};

struct MapEntry {
  const void *key;
  void *value;
};

static bool attempt(Heap *heap, bool (*work)(Heap *, MlirOperation, void *), MlirOperation root,
                    void *data) {
  if (setjmp(heap->exhausted))
    return fail(mlirOperationGetLocation(root), "out of memory while lowering to kernels");
  return work(heap, root, data);
}

bool withHeap(bool (*work)(Heap *, MlirOperation, void *), MlirOperation root, void *data) {
  Heap heap = {0};
  bool done = attempt(&heap, work, root, data);
  while (heap.blocks) {
    Block *next = heap.blocks->next;
    free(heap.blocks);
    heap.blocks = next;
  }
  return done;
}

void *heapAllocateOwned(Heap *heap, size_t size) {
  void *memory = calloc(1, size);
  if (!memory)
    longjmp(heap->exhausted, 1);
  return memory;
}

void *heapAllocate(Heap *heap, size_t count, size_t size) {
  Block *block = heapAllocateOwned(heap, sizeof *block + (count * size));
  block->next = heap->blocks;
  heap->blocks = block;
  return block->data;
}

void listAppend(List *list, void *item) {
  if (list->count == list->capacity) {
    list->capacity = (2 * list->capacity) + 8;
    void **grown = NEW(list->heap, void *, list->capacity);
    for (int i = 0; i < list->count; i++)
      grown[i] = list->items[i];
    list->items = grown;
  }
  list->items[list->count++] = item;
}

static struct MapEntry *findEntry(const Map *map, const void *key) {
  size_t slot = ((uintptr_t)key * 0x9E3779B97F4A7C15U) >> 32;
  for (;; slot++) {
    struct MapEntry *entry = &map->entries[slot & (map->capacity - 1)];
    if (!entry->key || entry->key == key)
      return entry;
  }
}

void *mapGet(const Map *map, const void *key) {
  return map->capacity ? findEntry(map, key)->value : NULL;
}

void mapPut(Map *map, const void *key, void *value) {
  if (2 * map->count >= map->capacity) {
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = NEW(map->heap, struct MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.entries[i].key)
        *findEntry(map, old.entries[i].key) = old.entries[i];
  }
  struct MapEntry *entry = findEntry(map, key);
  map->count += !entry->key;
  *entry = (struct MapEntry){key, value};
}

typedef struct {
  const char *name;
  List ops;
  bool counting;
} Collector;

static MlirWalkResult collect(MlirOperation op, void *data) {
  Collector *collector = data;
  if (collector->name && !opIs(op, collector->name))
    return MlirWalkResultAdvance;
  if (collector->counting)
    collector->ops.capacity++;
  else
    listAppend(&collector->ops, op.ptr);
  return MlirWalkResultAdvance;
}

// Counts first, so that running out of memory never jumps over the walker's C++ frames.
List collectOps(Heap *heap, MlirOperation root, const char *name) {
  Collector collector = {name, {.heap = heap}, true};
  mlirOperationWalk(root, collect, &collector, MlirWalkPostOrder);
  collector.ops.items = NEW(heap, void *, collector.ops.capacity);
  collector.counting = false;
  mlirOperationWalk(root, collect, &collector, MlirWalkPostOrder);
  return collector.ops;
}
