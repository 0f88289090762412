#include "plugin/support/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Finding a mapping takes about as long as copying this much.
enum { LeastBytesToDrop = 256 << 10 };

static bool mapWhole(int descriptor, MappedFile *file) {
  struct stat status;
  if (fstat(descriptor, &status) != 0)
    return false;
  file->size = (size_t)status.st_size;
  file->bytes = file->size ? mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
  return file->bytes != MAP_FAILED;
}

MappedFile *mapFile(const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return NULL;
  MappedFile *file = calloc(1, sizeof *file);
  bool mapped = file && mapWhole(descriptor, file);
  int cause = errno;
  close(descriptor);
  if (mapped)
    return holdFile(file);
  free(file);
  errno = cause;
  return NULL;
}

MappedFile *holdFile(MappedFile *file) {
  atomic_fetch_add(&file->holders, 1);
  return file;
}

void releaseFile(MappedFile *file) {
  if (atomic_fetch_sub(&file->holders, 1) > 1)
    return;
  if (file->bytes)
    munmap((void *)file->bytes, file->size);
  free(file);
}

// A line of /proc/self/maps is "start-end permissions offset device inode path". Only a read-only
// mapping of a file from its start is known to hold nothing but the file's bytes.
static bool mapsFileAround(const char *line, uintptr_t address, uintptr_t *start, uintptr_t *end) {
  static const char readOnlyFromStart[] = " r--p 00000000 ";
  char *rest = NULL;
  *start = strtoull(line, &rest, 16);
  *end = strtoull(rest + 1, &rest, 16);
  return *start <= address && address < *end &&
         strncmp(rest, readOnlyFromStart, strlen(readOnlyFromStart)) == 0 && strchr(rest, '/');
}

// The whole mapping goes, since reading one byte brings in megabytes around it.
void doneReading(const void *data, size_t size) {
  FILE *maps = size >= LeastBytesToDrop ? fopen("/proc/self/maps", "re") : NULL;
  if (!maps)
    return;
  char *line = NULL;
  size_t capacity = 0;
  uintptr_t address = (uintptr_t)data, start = 0, end = 0;
  while (end <= address && getline(&line, &capacity, maps) > 0)
    if (mapsFileAround(line, address, &start, &end))
      madvise((char *)data - (address - start), end - start, MADV_DONTNEED);
  free(line);
  fclose(maps);
}

void *inHugePages(void *data, size_t size) {
  enum { HugePageBytes = 2 << 20 };
  size_t skipped = -(uintptr_t)data % HugePageBytes;
  if (size >= skipped + HugePageBytes)
    madvise((char *)data + skipped, (size - skipped) / HugePageBytes * HugePageBytes,
            MADV_HUGEPAGE);
  return data;
}
