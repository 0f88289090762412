#include "plugin/host/bridges.h"

#include <llvm/TargetParser/Host.h>
#include <mlir/CAPI/IR.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/DialectResourceBlobManager.h>

namespace {
mlir::DenseResourceElementsHandle handleOf(MlirAttribute resource) {
  return llvm::cast<mlir::DenseResourceElementsAttr>(unwrap(resource)).getRawHandle();
}
} // namespace

const void *hostResourceBytes(MlirAttribute resource, size_t *size) {
  const mlir::AsmResourceBlob *blob = handleOf(resource).getBlob();
  *size = blob != nullptr ? blob->getData().size() : 0;
  return blob != nullptr ? blob->getData().data() : nullptr;
}

void hostReleaseResource(MlirAttribute resource) {
  handleOf(resource).getResource()->setBlob(mlir::AsmResourceBlob());
}

void hostEmitWarning(MlirLocation location, const char *message) {
  mlir::emitWarning(unwrap(location), message);
}

bool hostCpuHas(const char *feature) { return llvm::sys::getHostCPUFeatures().lookup(feature); }
