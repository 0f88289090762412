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

void hostEmitWarning(MlirLocation location, const char *message);

// Whether this machine's CPU has a feature, by its LLVM name, such as "avx2".
bool hostCpuHas(const char *feature);

#ifdef __cplusplus
}
#endif
#endif
