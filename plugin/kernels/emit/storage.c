#include "plugin/kernels/emit/storage.h"

#include "plugin/ir/resources.h"
#include "plugin/ir/tensor.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/constants.h"
#include "plugin/kernels/target/costs.h"
#include <assert.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static MlirValue build(const Builder *at, const char *name, MlirType type, MlirValue operand,
                       const Attribute *attributes, int count) {
  int operands = mlirValueIsNull(operand) ? 0 : 1;
  return opResult(buildOp(at, name, type, &operand, operands, attributes, count));
}

MlirType memrefType(const Shape *shape, MlirType element) {
  int64_t sizes[MaxRank];
  for (int axis = 0; axis < shape->rank; axis++)
    sizes[axis] = shape->sizes[axis] < 0 ? mlirShapedTypeGetDynamicSize() : shape->sizes[axis];
  return mlirMemRefTypeContiguousGet(element, shape->rank, sizes, mlirAttributeGetNull());
}

static MlirValue readTensor(const Builder *at, MlirValue value) {
  Tensor tensor;
  tensorOf(value, &tensor);
  return build(at, "bufferization.to_buffer", memrefType(&tensor.shape, tensor.elementType), value,
               &(Attribute){"read_only", mlirUnitAttrGet(at->context)}, 1);
}

MlirOperation copyTensor(const Builder *at, MlirValue tensor) {
  Attribute segments = {"operandSegmentSizes",
                        mlirDenseI32ArrayGet(at->context, 3, (int32_t[]){0, 1, 0})};
  return buildOp(at, "bufferization.alloc_tensor", mlirValueGetType(tensor), &tensor, 1, &segments,
                 1);
}

MlirValue allocate(Shapes *shapes, const Builder *at, const Buffer *buffer) {
  SizeWriter writer = sizeWriter(shapes, at);
  MlirValue sizes[MaxRank];
  int count = 0;
  for (int axis = 0; axis < buffer->shape.rank; axis++)
    if (!isKnown(buffer->shape.sizes[axis]))
      sizes[count++] = writeIndex(&writer, buffer->shape.sizes[axis]);
  MlirType i64 = mlirIntegerTypeGet(at->context, 64);
  Attribute attributes[] = {
      {"operandSegmentSizes", mlirDenseI32ArrayGet(at->context, 2, (int32_t[]){count, 0})},
      {"alignment", mlirIntegerAttrGet(i64, CacheLineBytes)},
      {SCRATCH_ATTRIBUTE, mlirUnitAttrGet(at->context)}};
  Shape shape = shapeOfDims(&buffer->shape);
  MlirType type = memrefType(&shape, scalarType(at->context, buffer->element));
  return opResult(buildOp(at, "memref.alloc", type, sizes, count, attributes,
                          buffer->kind == BufferScratch ? 3 : 2));
}

static void freeBlob(void *owned, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  arenaFreeDetached(owned);
}

// Bytes travel best through LLVM, so only a blob that other ops read gets its own type.
static MlirAttribute newBlob(Storage *storage, MlirContext context, const Buffer *buffer) {
  assert(buffer->bytes);
  Shape shape = shapeOfDims(&buffer->shape);
  int64_t size = buffer->codedBytes ? buffer->codedBytes : bufferBytes(buffer);
  MlirType type = buffer->exported
                      ? tensorType(&shape, scalarType(context, buffer->element))
                      : tensorType(&(Shape){1, {size}}, scalarType(context, ElementI8));
  arenaDetach(storage->arena, buffer->bytes);
  return mlirUnmanagedDenseResourceElementsAttrGet(type, stringRef("tensormorph.packed"),
                                                   buffer->bytes, (size_t)size, sizeof(int64_t),
                                                   false, freeBlob, buffer->bytes);
}

static MlirAttribute attributeOf(Storage *storage, MlirContext context, const Buffer *buffer) {
  if (isReadAsStored(buffer)) {
    MlirOperation op = definingOp(storage->values->items[buffer->origin]);
    return opAttribute(op, isTosa(op) ? "values" : "value");
  }
  if (pointerMapGet(&storage->constants, buffer) < 0) {
    MlirAttribute blob = newBlob(storage, context, buffer);
    pointerMapSet(storage->arena, &storage->constants, buffer, storage->blobs.count);
    LIST_PUSH(storage->arena, storage->blobs, blob);
  }
  return storage->blobs.items[pointerMapGet(&storage->constants, buffer)];
}

static MlirValue constantOp(const Builder *at, MlirAttribute value) {
  return build(at, "arith.constant", mlirAttributeGetType(value), (MlirValue){NULL},
               &(Attribute){"value", value}, 1);
}

static MlirValue define(Storage *storage, const Builder *at, const Buffer *buffer) {
  return buffer->kind == BufferConstant
             ? readTensor(at, constantOp(at, attributeOf(storage, at->context, buffer)))
             : allocate(storage->shapes, at, buffer);
}

static PointerMap *definedIn(Storage *storage, MlirBlock block) {
  if (pointerMapGet(&storage->blocks, block.ptr) < 0) {
    pointerMapSet(storage->arena, &storage->blocks, block.ptr, storage->defined.count);
    LIST_PUSH(storage->arena, storage->defined, (PointerMap){0});
  }
  return &storage->defined.items[pointerMapGet(&storage->blocks, block.ptr)];
}

MlirValue bufferMemref(Storage *storage, const Builder *at, const Buffer *buffer) {
  // Bufferization takes to_buffer for the read itself, so each kernel gets its own.
  if (buffer->kind == BufferForeign)
    return readTensor(at, storage->values->items[buffer->origin]);
  if (buffer->kind == BufferCell)
    return storage->values->items[buffer->origin];
  PointerMap *defined = definedIn(storage, at->block);
  if (pointerMapGet(defined, buffer) < 0) {
    MlirValue memref = define(storage, at, buffer);
    pointerMapSet(storage->arena, defined, buffer, storage->memrefs.count);
    LIST_PUSH(storage->arena, storage->memrefs, memref);
  }
  return storage->memrefs.items[pointerMapGet(defined, buffer)];
}

static MlirValue asTensor(Storage *storage, const Builder *at, const Buffer *buffer,
                          MlirType type) {
  if (buffer->kind != BufferConstant)
    return build(at, "bufferization.to_tensor", type, bufferMemref(storage, at, buffer),
                 &(Attribute){"restrict", mlirUnitAttrGet(at->context)}, 1);
  if (bufferBytes(buffer) <= SmallResourceBytes)
    return constantOp(
        at, mlirDenseElementsAttrRawBufferGet(type, (size_t)bufferBytes(buffer), buffer->bytes));
  return constantOp(at, attributeOf(storage, at->context, buffer));
}

void exportBuffer(Storage *storage, const Buffer *buffer, int origin) {
  MlirValue value = storage->values->items[origin];
  Builder at = builderBefore(definingOp(value));
  Dims dims;
  dimsOf(storage->shapes, value, &dims);
  Shape shape = shapeOfDims(&dims);
  MlirType type = mlirValueGetType(value);
  MlirValue tensor =
      asTensor(storage, &at, buffer, tensorType(&shape, mlirShapedTypeGetElementType(type)));
  if (!haveSameType(tensor, value))
    tensor = build(&at, "tensor.cast", type, tensor, NULL, 0);
  mlirValueReplaceAllUsesOfWith(value, tensor);
}
