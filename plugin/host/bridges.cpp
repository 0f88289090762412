#include "plugin/host/bridges.h"

#include <llvm/TargetParser/Host.h>
#include <mlir/CAPI/IR.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <utility>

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

MlirAttribute hostRetypeResource(MlirAttribute resource, MlirType type) {
  return wrap(mlir::DenseResourceElementsAttr::get(llvm::cast<mlir::ShapedType>(unwrap(type)),
                                                   handleOf(resource)));
}

void hostFillResource(MlirContext context, const char *key, const void *data, size_t size,
                      size_t alignment, BlobDeleter deleter, void *owner) {
  mlir::AsmResourceBlob blob(
      llvm::ArrayRef(static_cast<const char *>(data), size), alignment,
      [=](void *, size_t, size_t) { deleter(owner, data, size, alignment); }, false);
  auto &resources = mlir::DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  if (auto *entry = resources.getBlobManager().lookup(key)) {
    entry->setBlob(std::move(blob));
  }
}

int hostPartsOf(Part whole, Part *parts) {
  int count = 0;
  auto add = [&](const void *pointer, bool isType) {
    if (parts != nullptr) {
      parts[count] = Part{pointer, isType};
    }
    count++;
  };
  auto addAttribute = [&](mlir::Attribute part) { add(part.getAsOpaquePointer(), false); };
  auto addType = [&](mlir::Type part) { add(part.getAsOpaquePointer(), true); };
  if (whole.isType) {
    mlir::Type::getFromOpaquePointer(whole.pointer).walkImmediateSubElements(addAttribute, addType);
  } else {
    mlir::Attribute::getFromOpaquePointer(whole.pointer)
        .walkImmediateSubElements(addAttribute, addType);
  }
  return count;
}

void hostEmitWarning(MlirLocation location, const char *message) {
  mlir::emitWarning(unwrap(location), message);
}

bool hostCpuHas(const char *feature) { return llvm::sys::getHostCPUFeatures().lookup(feature); }
