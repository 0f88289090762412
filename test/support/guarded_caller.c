// Calls a library's functions for processors.py, as a program that an emulator can run.
//
// A request on standard input is a number from Request, then its operands. Numbers are 64-bit, and
// bytes follow their count.
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum {
  Place,  // Puts whole pages of bytes between two locked ones, and answers with their address.
  Fetch,  // Answers with the bytes at an address.
  Remove, // Frees what was placed.
  Call,   // Takes a function's name, its arguments and a time limit. Answers with its result.
} Request;

enum { MostArguments = 64, LongestName = 255, MostWorkspaces = 256 };

// On x86-64 and AArch64, a function ignores arguments past its own.
#define EIGHT_TYPES uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
#define EIGHT(p) (p)[0], (p)[1], (p)[2], (p)[3], (p)[4], (p)[5], (p)[6], (p)[7]
typedef uint64_t Function(EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES,
                          EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES);

static _Noreturn void stop(const char *reason) {
  fprintf(stderr, "guarded_caller: %s\n", reason);
  _Exit(EXIT_FAILURE);
}

static size_t pageSize(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static char *betweenLockedPages(size_t size) {
  size_t page = pageSize();
  char *pages = mmap(NULL, size + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, size, PROT_READ | PROT_WRITE) != 0)
    return NULL;
  return pages + page;
}

// The library's workspaces come from here. Each ends at a locked page, and starts full of NaN.
static void *_Atomic workspaces[MostWorkspaces];
static atomic_int workspaceCount;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*): libc's
// names.
void __libc_free(void *memory);
void *__libc_memalign(size_t alignment, size_t size);

int posix_memalign(void **memory, size_t alignment, size_t size) {
  size_t page = pageSize(), rounded = (size + alignment - 1) / alignment * alignment;
  size_t room = (rounded + page - 1) / page * page;
  int slot = alignment <= page ? atomic_fetch_add(&workspaceCount, 1) : MostWorkspaces;
  if (slot >= MostWorkspaces) {
    *memory = __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
  }
  char *pages = betweenLockedPages(room);
  if (!pages)
    return ENOMEM;
  for (size_t i = 0; i < room / sizeof(uint64_t); i++)
    ((uint64_t *)pages)[i] = UINT64_MAX;
  workspaces[slot] = *memory = pages + room - rounded;
  return 0;
}

void free(void *memory) {
  for (int slot = 0; slot < workspaceCount && slot < MostWorkspaces; slot++)
    if (workspaces[slot] == memory)
      return;
  __libc_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*)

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

static char *readAddress(void) {
  char *address = NULL;
  readBytes((void *)&address, sizeof address);
  return address;
}

static void place(void) {
  size_t size = readNumber(INT32_MAX);
  char *region = betweenLockedPages(size);
  if (!region)
    stop("cannot map a buffer");
  readBytes(region, size);
  fwrite((const void *)&region, sizeof region, 1, stdout);
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs between calls.
static void call(void *library) {
  char name[LongestName + 1] = {0};
  readBytes(name, readNumber(LongestName));
  Function *function = (Function *)dlsym(library, name);
  if (!function)
    stop(dlerror());
  uint64_t all[MostArguments] = {0};
  readBytes(all, readNumber(sizeof all));
  alarm((unsigned)readNumber(INT32_MAX));
  uint64_t result = function(EIGHT(all), EIGHT(all + 8), EIGHT(all + 16), EIGHT(all + 24),
                             EIGHT(all + 32), EIGHT(all + 40), EIGHT(all + 48), EIGHT(all + 56));
  alarm(0);
  fwrite(&result, sizeof result, 1, stdout);
}

int main(int argc, char **argv) {
  if (argc != 2)
    stop("usage: guarded_caller LIBRARY");
  // Fresh heap memory is usually zero, which would hide a read of what was never written.
  mallopt(M_PERTURB, 1);
  void *library = dlopen(argv[1], RTLD_NOW);
  if (!library)
    stop(dlerror());
  for (;;) {
    Request request = (Request)readNumber(Call);
    if (request == Place) {
      place();
    } else if (request == Call) {
      call(library);
    } else {
      char *address = readAddress();
      size_t size = readNumber(INT32_MAX);
      if (request == Fetch)
        fwrite(address, 1, size, stdout);
      else
        munmap(address - pageSize(), size + (2 * pageSize()));
    }
    fflush(stdout);
  }
}
// NOLINTEND(concurrency-mt-unsafe)
