// Calls a library's functions for processors.py, as a program that an emulator can run.
//
// A request on standard input is the function's name and its buffers, each as a region of whole
// pages and the buffer's place in it. Each region is put between two locked pages. The answer is
// the regions after the call. Numbers are 64-bit, and a name or region follows its length.
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MostBuffers = 64, LongestName = 255 };

// On x86-64 and AArch64, a function ignores arguments past its own.
#define EIGHT_TYPES void *, void *, void *, void *, void *, void *, void *, void *
#define EIGHT(p) (p)[0], (p)[1], (p)[2], (p)[3], (p)[4], (p)[5], (p)[6], (p)[7]
typedef void Function(EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES,
                      EIGHT_TYPES, EIGHT_TYPES);

static _Noreturn void stop(const char *reason) {
  fprintf(stderr, "guarded_caller: %s\n", reason);
  _Exit(EXIT_FAILURE);
}

static void readBytes(void *bytes, size_t count) {
  if (fread(bytes, 1, count, stdin) != count)
    stop("the request is cut short");
}

static uint64_t readNumber(uint64_t most) {
  uint64_t number = 0;
  readBytes(&number, sizeof number);
  if (number > most)
    stop("a number in the request is too large");
  return number;
}

static void answer(Function *function) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), sizes[MostBuffers];
  char *regions[MostBuffers];
  void *buffers[MostBuffers] = {0};
  uint64_t count = readNumber(MostBuffers);
  for (uint64_t i = 0; i < count; i++) {
    sizes[i] = readNumber(INT32_MAX);
    char *pages = mmap(NULL, sizes[i] + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, sizes[i], PROT_READ | PROT_WRITE) != 0)
      stop("cannot map a buffer");
    regions[i] = pages + page;
    readBytes(regions[i], sizes[i]);
    buffers[i] = regions[i] + readNumber(sizes[i]);
  }
  function(EIGHT(buffers), EIGHT(buffers + 8), EIGHT(buffers + 16), EIGHT(buffers + 24),
           EIGHT(buffers + 32), EIGHT(buffers + 40), EIGHT(buffers + 48), EIGHT(buffers + 56));
  for (uint64_t i = 0; i < count; i++) {
    fwrite(regions[i], 1, sizes[i], stdout);
    munmap(regions[i] - page, sizes[i] + (2 * page));
  }
  fflush(stdout);
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs between calls.
int main(int argc, char **argv) {
  if (argc != 2)
    stop("usage: guarded_caller LIBRARY");
  // Fresh heap memory is usually zero, which would hide a read of what was never written.
  mallopt(M_PERTURB, 1);
  void *library = dlopen(argv[1], RTLD_NOW);
  if (!library)
    stop(dlerror());
  for (;;) {
    char name[LongestName + 1] = {0};
    readBytes(name, readNumber(LongestName));
    Function *function = (Function *)dlsym(library, name);
    if (!function)
      stop(dlerror());
    answer(function);
  }
}
// NOLINTEND(concurrency-mt-unsafe)
