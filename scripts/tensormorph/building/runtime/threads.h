// The threads that share a call's kernels.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

// Start with zeros. Workers start when a kernel first has use for them.
typedef struct {
  int64_t threads; // With the caller. Zero for as many as the library was compiled with.
  struct Worker **workers;
  int64_t started;
  unsigned generation; // Of the process that started them.
} Team;

enum { MostThreads = 1024 };

// That of the context which this thread is running. Calls without a context share one.
extern _Thread_local Team *currentTeam __asm__("tensormorph.team");

void dismiss(Team *team) __asm__("tensormorph.dismiss");

// Compiled code calls it for each large kernel. A worker passes scratch of its own, and the caller
// none.
typedef void Part(void *arguments, int64_t part, int64_t parts, char *scratch);
void share(Part *run, void *arguments, int64_t scratchBytes,
           int64_t mostParts) __asm__("tensormorph.fork");

#pragma GCC visibility pop
