// The memory of weights: mapped files, and large allocations.
#ifndef TENSORMORPH_SUPPORT_PAGES_H
#define TENSORMORPH_SUPPORT_PAGES_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
  const char *bytes; // null for an empty file
  size_t size;
  atomic_int holders;
} MappedFile;

// Read-only, with one holder. Null, with errno set, on failure.
MappedFile *mapFile(const char *path);
MappedFile *holdFile(MappedFile *file);
void releaseFile(MappedFile *file);

// Says that these bytes will not be read again soon. If they lie in a mapped file, its pages leave
// the process's memory. They stay readable, so this is safe on any bytes.
void doneReading(const void *data, size_t size);

// Asks for huge pages where they fit, which makes filling new memory faster. Returns `data`.
void *inHugePages(void *data, size_t size);

#endif
