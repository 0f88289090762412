// Memory that is freed all at once, and the list and map that live in it.
#ifndef TENSORMORPH_SUPPORT_ARENA_H
#define TENSORMORPH_SUPPORT_ARENA_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ArenaAlignment = 16, ArenaSmallSize = 4096 };

typedef struct ArenaBlock ArenaBlock;

// Allocation never returns NULL: without memory it jumps to `outOfMemory`.
typedef struct {
  ArenaBlock *newest;
  jmp_buf *outOfMemory;
  char *chunk; // the block that small allocations are cut from
  size_t chunkUsed;
} Arena;

void *arenaZeroed(Arena *arena, size_t count, size_t size);
void *arenaUninitialized(Arena *arena, size_t count, size_t size);
void arenaClear(Arena *arena);

// Like arenaClear, but keeps some memory for the next use.
void arenaReset(Arena *arena);

// Lets an allocation outlive the arena, until arenaFreeDetached. Unless it is larger than
// ArenaSmallSize, it must come from arenaDetachable, which zeroes it.
void *arenaDetachable(Arena *arena, size_t bytes);
void arenaDetach(Arena *arena, void *data);
void arenaFreeDetached(void *data);

#define ARENA_NEW(arena, Type, count) ((Type *)arenaZeroed(arena, (size_t)(count), sizeof(Type)))

// A growing array. Start from {0}.
#define LIST_OF(Type)                                                                              \
  struct {                                                                                         \
    Type *items;                                                                                   \
    int count, capacity;                                                                           \
  }

#define LIST_PUSH(arena, list, item)                                                               \
  ((list).items = (__typeof__((list).items))arenaReserve(                                          \
       arena, (void *)(list).items, (list).count, &(list).capacity, sizeof *(list).items),         \
   (list).items[(list).count] = (item), (void)(list).count++)

void *arenaReserve(Arena *arena, void *items, int count, int *capacity, size_t size);

// A map from pointers to integers. Start from {0}.
typedef struct {
  struct PointerMapEntry *entries;
  size_t count, capacity;
} PointerMap;

static inline uint64_t mixHash(uint64_t hash, uint64_t value) {
  return (hash ^ value) * 0x9E3779B97F4A7C15;
}

// A hash as a key, which is never null. Items that collide take the hash that is 2 higher.
static inline const void *hashKey(uint64_t hash) {
  return (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr): not dereferenced
}

// -1 if the key is absent.
int pointerMapGet(const PointerMap *map, const void *key);
void pointerMapSet(Arena *arena, PointerMap *map, const void *key, int value);

#endif
