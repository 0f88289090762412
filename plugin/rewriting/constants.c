// The rewriter's constants. Dense attributes live as long as the context, so large constants go to
// blobs, which are freed with their op.
#include "plugin/rewriting/rewriter.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/resources.h"
#include "plugin/support/pages.h"
#include <mlir-c/BuiltinAttributes.h>
#include <stdio.h>

// The rewriter's `blobs` holds one of these for each attribute that it made.
enum { Shared, Owned };

static void freeBlob(void *allocation, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  arenaFreeDetached(allocation);
}

static MlirAttribute blobAttribute(Rewriter *rewriter, MlirType type, void *data, size_t size) {
  // MLIR resolves a clash of names by trying one suffix after another, so ours must differ.
  char name[96];
  snprintf(name, sizeof name, "%s_%zu", rewriter->blobPrefix, rewriter->blobs.count);
  arenaDetach(rewriter->scratch, data);
  MlirAttribute attribute = mlirUnmanagedDenseResourceElementsAttrGet(
      type, stringRef(name), data, size, ArenaAlignment, true, freeBlob, data);
  pointerMapSet(rewriter->lasting, &rewriter->blobs, attribute.ptr, Owned);
  return attribute;
}

MlirAttribute denseAttribute(Arena *arena, const Constant *constant) {
  MlirType type = typeOfTensor(&constant->tensor);
  if (constant->tensor.element != ElementBool)
    return mlirDenseElementsAttrRawBufferGet(type, (size_t)constantBytes(constant), constant->data);
  if (constant->splat)
    return mlirDenseElementsAttrBoolSplatGet(type, constantInteger(constant, 0));
  unsigned char *bits = ARENA_NEW(arena, unsigned char, ceilDivide(constant->count, 8));
  for (int64_t i = 0; i < constant->count; i++)
    bits[i / 8] |= constantInteger(constant, i) << (i % 8);
  return mlirDenseElementsAttrRawBufferGet(type, (size_t)ceilDivide(constant->count, 8), bits);
}

static MlirValue constantWith(Rewriter *rewriter, MlirAttribute values) {
  return createOp(rewriter, OpConst, mlirAttributeGetType(values), NULL, 0,
                  &(Attribute){"values", values}, 1);
}

MlirValue createConstant(Rewriter *rewriter, const Elements *elements) {
  Constant constant = elementsAsConstant(elements);
  constant.splat = constantIsUniform(&constant);
  size_t size = (size_t)constantBytes(&constant);
  if (!belongsInBlob(&elements->tensor, size))
    return constantWith(rewriter, denseAttribute(rewriter->scratch, &constant));
  MlirType type = typeOfTensor(&elements->tensor);
  return constantWith(rewriter, blobAttribute(rewriter, type, elements->data, size));
}

// An earlier result for the same source stands right after it.
MlirValue createVariant(Rewriter *rewriter, MlirValue source, const Elements *elements) {
  enum { MostVariants = 8 };
  if (elements->count * storedBytes(&elements->tensor) <= SmallConstantBytes)
    return createConstant(rewriter, elements);
  Builder at = rewriter->at;
  insertAfter(rewriter, source);
  MlirOperation earlier = rewriter->at.before;
  if (hasOneUse(source))
    rewriter->at = at;
  MlirValue made = createConstant(rewriter, elements);
  rewriter->at = at;
  for (int i = 0; i < MostVariants && opKind(earlier) == OpConst; i++) {
    if (!mlirValueEqual(opResult(earlier), made) && valuesIdentical(opResult(earlier), made))
      return opResult(earlier);
    earlier = mlirOperationGetNextInBlock(earlier);
  }
  return made;
}

// Each of our blobs belongs to exactly one op, because constants are never cloned.
static bool holdsOwnBlob(const Rewriter *rewriter, MlirOperation op) {
  return opIs(op, "tosa.const") &&
         pointerMapGet(&rewriter->blobs, opAttribute(op, "values").ptr) == Owned;
}

bool canShareBytes(MlirValue constant, const Tensor *reshaped) {
  return mlirAttributeIsADenseResourceElements(constantAttribute(definingOp(constant))) &&
         belongsInBlob(reshaped, (size_t)elementCount(&reshaped->shape) * storedBytes(reshaped));
}

MlirValue createReshapedConstant(Rewriter *rewriter, MlirValue constant, const Tensor *reshaped) {
  MlirAttribute old = constantAttribute(definingOp(constant));
  MlirAttribute values = hostRetypeResource(old, typeOfTensor(reshaped));
  bool inherits = hasOneUse(constant) && holdsOwnBlob(rewriter, definingOp(constant)) &&
                  !mlirAttributeEqual(old, values);
  pointerMapSet(rewriter->lasting, &rewriter->blobs, old.ptr, Shared);
  pointerMapSet(rewriter->lasting, &rewriter->blobs, values.ptr, inherits ? Owned : Shared);
  return constantWith(rewriter, values);
}

bool exclusiveElements(Rewriter *rewriter, MlirValue value, Elements *elements) {
  Constant constant;
  if (!hasOneUse(value) || !holdsOwnBlob(rewriter, definingOp(value)) ||
      !constantOf(value, &constant))
    return false;
  *elements = (Elements){constant.tensor, constant.count, (void *)constant.data};
  return true;
}

// Other functions may still use a blob that came with the model, so it is never freed.
void releaseBytes(Rewriter *rewriter, MlirOperation op) {
  MlirAttribute values = constantAttribute(op);
  if (mlirAttributeIsNull(values) || !mlirAttributeIsADenseResourceElements(values))
    return;
  size_t size = 0;
  const void *data = hostResourceBytes(values, &size);
  if (holdsOwnBlob(rewriter, op))
    hostReleaseResource(values);
  else
    doneReading(data, size);
}
