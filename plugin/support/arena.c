#include "plugin/support/arena.h"

#include "plugin/support/pages.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct ArenaBlock {
  _Alignas(ArenaAlignment) ArenaBlock *older;
  ArenaBlock *newer;
};

struct PointerMapEntry {
  const void *key;
  int value;
};

// AddressSanitizer sees an overrun only if each allocation is its own.
#ifdef __SANITIZE_ADDRESS__
enum { ChunkSize = 0 };
#else
enum { ChunkSize = 16 * ArenaSmallSize };
#endif

static void *adopt(Arena *arena, ArenaBlock *block) {
  if (!block)
    longjmp(*arena->outOfMemory, 1);
  *block = (ArenaBlock){.older = arena->newest};
  if (arena->newest)
    arena->newest->newer = block;
  arena->newest = block;
  return block + 1;
}

void *arenaUninitialized(Arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
    longjmp(*arena->outOfMemory, 1);
  if (bytes > ArenaSmallSize || ChunkSize == 0)
    return inHugePages(adopt(arena, malloc(sizeof(ArenaBlock) + bytes)), bytes);
  if (!arena->chunk || arena->chunkUsed + bytes > ChunkSize) {
    arena->chunk = adopt(arena, malloc(sizeof(ArenaBlock) + ChunkSize));
    arena->chunkUsed = 0;
  }
  void *data = arena->chunk + arena->chunkUsed;
  arena->chunkUsed += (bytes + ArenaAlignment - 1) / ArenaAlignment * ArenaAlignment;
  return data;
}

void *arenaZeroed(Arena *arena, size_t count, size_t size) {
  return memset(arenaUninitialized(arena, count, size), 0, count * size);
}

void arenaClear(Arena *arena) {
  while (arena->newest) {
    ArenaBlock *older = arena->newest->older;
    free(arena->newest);
    arena->newest = older;
  }
  arena->chunk = NULL;
}

void arenaReset(Arena *arena) {
  char *chunk = arena->chunk;
  if (chunk)
    arenaDetach(arena, chunk);
  arenaClear(arena);
  arena->chunk = chunk ? adopt(arena, (ArenaBlock *)chunk - 1) : NULL;
  arena->chunkUsed = 0;
}

void *arenaDetachable(Arena *arena, size_t bytes) {
  return inHugePages(adopt(arena, calloc(1, sizeof(ArenaBlock) + bytes)), bytes);
}

void arenaDetach(Arena *arena, void *data) {
  ArenaBlock *block = (ArenaBlock *)data - 1;
  if (block->older)
    block->older->newer = block->newer;
  if (block->newer)
    block->newer->older = block->older;
  else
    arena->newest = block->older;
}

void arenaFreeDetached(void *data) { free((ArenaBlock *)data - 1); }

void *arenaReserve(Arena *arena, void *items, int count, int *capacity, size_t size) {
  if (count < *capacity)
    return items;
  *capacity = count ? 2 * count : 4;
  void *grown = arenaUninitialized(arena, (size_t)*capacity, size);
  return count ? memcpy(grown, items, count * size) : grown;
}

// Open addressing; the capacity is a power of two and at least half of the entries are free.
static struct PointerMapEntry *entryFor(const PointerMap *map, const void *key) {
  size_t slot = (size_t)(((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
  for (;; slot++) {
    struct PointerMapEntry *entry = &map->entries[slot & (map->capacity - 1)];
    if (!entry->key || entry->key == key)
      return entry;
  }
}

int pointerMapGet(const PointerMap *map, const void *key) {
  const struct PointerMapEntry *entry = map->capacity ? entryFor(map, key) : NULL;
  return entry && entry->key ? entry->value : -1;
}

void pointerMapSet(Arena *arena, PointerMap *map, const void *key, int value) {
  if (2 * map->count >= map->capacity) {
    PointerMap grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.entries = ARENA_NEW(arena, struct PointerMapEntry, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++)
      if (map->entries[i].key)
        *entryFor(&grown, map->entries[i].key) = map->entries[i];
    *map = grown;
  }
  struct PointerMapEntry *entry = entryFor(map, key);
  map->count += !entry->key;
  *entry = (struct PointerMapEntry){key, value};
}
