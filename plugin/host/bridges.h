// What the MLIR C API cannot do.
#ifndef TENSORMORPH_HOST_BRIDGES_H
#define TENSORMORPH_HOST_BRIDGES_H

#include <mlir-c/IR.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The bytes behind a dense_resource attribute; NULL and 0 if they were elided.
const void *hostResourceBytes(MlirAttribute resource, size_t *size);

// Frees the bytes behind a dense_resource attribute that nothing refers to any more.
void hostReleaseResource(MlirAttribute resource);

// A dense_resource attribute of another type on the same blob.
MlirAttribute hostRetypeResource(MlirAttribute resource, MlirType type);

typedef void (*BlobDeleter)(void *owner, const void *data, size_t size, size_t alignment);

// Gives bytes to the resource with this key. If there is none, it calls the deleter at once.
void hostFillResource(MlirContext context, const char *key, const void *data, size_t size,
                      size_t alignment, BlobDeleter deleter, void *owner);

// An attribute or a type.
typedef struct {
  const void *pointer;
  bool isType;
} Part;

// Counts the attributes and types directly within another, and lists them unless `parts` is null.
int hostPartsOf(Part whole, Part *parts);

void hostEmitWarning(MlirLocation location, const char *message);

// Whether this machine's CPU has a feature, by its LLVM name, such as "avx2".
bool hostCpuHas(const char *feature);

#ifdef __cplusplus
}
#endif
#endif
