#include "plugin/kernels/emit/memory.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/constants.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static MlirValue derive(const Builder *at, const char *name, MlirType type, MlirValue operand) {
  return opResult(buildOp(at, name, type, &operand, 1, NULL, 0));
}

// Stock passes free a buffer after the last op that uses the memref, so that has to be the kernel.
// One that will be outlined takes only pointers, and the workspace follows those.
static MlirValue firstAddress(Emitter *e, const View *view) {
  e->prelude.before = mlirBlockGetFirstOperation(e->prelude.block);
  const Builder *at = e->settings->outlined ? &e->outside : &e->prelude;
  MlirType index = mlirIndexTypeGet(e->context);
  MlirValue address = derive(at, "memref.extract_aligned_pointer_as_index", index,
                             bufferMemref(e->storage, &e->outside, view->buffer));
  if (!sameSize(view->offset, 0)) {
    SizeWriter writer = sizeWriter(e->storage->shapes, at);
    writer.symbolsAt = e->outside;
    Size bytes = sizeMul(view->offset, elementBytes(view->buffer->element));
    MlirValue terms[] = {address, writeIndex(&writer, bytes)};
    address = opResult(buildOp(at, "arith.addi", index, terms, 2, NULL, 0));
  }
  return derive(at, "llvm.inttoptr", e->pointer, derive(at, "arith.index_cast", e->i64, address));
}

void bindView(Emitter *e, const View *view, MlirValue pointer) {
  LIST_PUSH(e->arena, e->bindings, ((Binding){view->buffer, view->offset, pointer}));
}

// The offset stays outside, so that kernels that differ in nothing else are equal.
Address viewAddress(Emitter *e, const View *view) {
  for (int i = e->bindings.count - 1; i >= 0; i--) {
    const Binding *binding = &e->bindings.items[i];
    if (binding->buffer == view->buffer && sameSize(binding->offset, view->offset))
      return addressOf(binding->pointer, view->buffer->element);
  }
  MlirValue pointer = firstAddress(e, view);
  bindView(e, view, pointer);
  return addressOf(pointer, view->buffer->element);
}

// That of the calling thread. The run time gives the others theirs.
static Address ownScratch(Emitter *e, Element element, Size count) {
  View view = newBuffer(e->arena, BufferScratch, element, &(Dims){1, {count}});
  Address address = viewAddress(e, &view);
  SizeWriter writer = sizeWriter(e->storage->shapes, &e->outside);
  MlirValue bytes = writeIndex(&writer, sizeMul(count, elementBytes(element)));
  LIST_PUSH(e->arena, e->head, address.base);
  LIST_PUSH(e->arena, e->head, derive(&e->outside, "arith.index_cast", e->i64, bytes));
  return address;
}

Address scratch(Emitter *e, Element element, Size count) {
  Size share = sizeRoundUp(sizeMax(count, 0), CacheLineBytes / elementBytes(element));
  if (e->head.count > 0)
    return ownScratch(e, element, share);
  // A core fetches ahead of its own share, and would take the next thread's lines away.
  if (isShared(e))
    share = sizeAdd(share, e->settings->target->costs->prefetchReachBytes / elementBytes(element));
  View view = newBuffer(e->arena, BufferScratch, element, &(Dims){2, {e->parts.constant, share}});
  return advance(e, viewAddress(e, &view), times(e, e->part, share));
}

// A boolean takes a byte in memory, but a vector of them would be packed into bits.
static Element storedAs(Element element) {
  return element == ElementBool ? ElementI8 : inRegisters(element);
}

static MlirValue offsetPointer(Emitter *e, MlirValue base, Element element, MlirValue elements) {
  Attribute attributes[] = {
      {"elem_type", mlirTypeAttrGet(scalarType(e->context, storedAs(element)))},
      {"rawConstantIndices", mlirDenseI32ArrayGet(e->context, 1, (int32_t[]){INT32_MIN})}};
  return opResult(buildOp(&e->at, "llvm.getelementptr", e->pointer, (MlirValue[]){base, elements},
                          2, attributes, 2));
}

Address advance(Emitter *e, Address address, Index elements) {
  if (!isFixed(elements))
    address.base = offsetPointer(e, address.base, address.element, elements.value);
  return displaced(address, elements.constant);
}

MlirValue pointerTo(Emitter *e, Address address) {
  if (sameSize(address.offset, 0))
    return address.base;
  return offsetPointer(e, address.base, address.element, indexValue(e, fixed(address.offset)));
}

static Attribute alignmentOf(Emitter *e, Address address) {
  return integerAttribute(e, "alignment", 64, elementBytes(address.element));
}

static MlirValue loadAs(Emitter *e, Address address, MlirType type) {
  MlirValue pointer = pointerTo(e, address);
  Attribute attributes[] = {alignmentOf(e, address), {"volatile_", mlirUnitAttrGet(e->context)}};
  return opResult(buildOp(&e->at, "llvm.load", type, &pointer, 1, attributes, e->pinLoads ? 2 : 1));
}

static MlirValue loadScalar(Emitter *e, Address address) {
  return loadAs(e, address, scalarType(e->context, storedAs(address.element)));
}

static MlirValue fromStored(Emitter *e, Element element, MlirValue stored) {
  return element == ElementBool ? compareInts(e, IntUnequal, stored, splatLike(e, stored, 0))
                                : stored;
}

MlirValue load(Emitter *e, Address address, int lanes) {
  return fromStored(e, address.element,
                    loadAs(e, address, vectorType(e, storedAs(address.element), lanes)));
}

MlirValue loadSplat(Emitter *e, Address address, int lanes) {
  return fromStored(e, address.element, broadcast(e, loadScalar(e, address), lanes));
}

void store(Emitter *e, Address address, MlirValue vector) {
  if (address.element == ElementBool)
    vector = convert(e, "arith.extui", vector, ElementI8);
  Attribute alignment = alignmentOf(e, address);
  buildOp(&e->at, "llvm.store", (MlirType){NULL}, (MlirValue[]){vector, pointerTo(e, address)}, 2,
          &alignment, 1);
}

void prefetch(Emitter *e, Address address, bool toWrite) {
  if (!e->settings->outlined)
    return;
  Attribute secondLevel[] = {integerAttribute(e, "rw", 32, toWrite),
                             integerAttribute(e, "hint", 32, 2),
                             integerAttribute(e, "cache", 32, 1)};
  MlirValue pointer = pointerTo(e, address);
  buildOp(&e->at, "llvm.intr.prefetch", (MlirType){NULL}, &pointer, 1, secondLevel, 3);
}

MlirValue loadMasked(Emitter *e, Address address, MlirValue mask) {
  MlirValue zeros = splat(e, address.element, lanesOf(mask), 0);
  return emitWith(e, "llvm.intr.masked.load", mlirValueGetType(zeros),
                  (MlirValue[]){pointerTo(e, address), mask, zeros}, 3,
                  integerAttribute(e, "alignment", 32, elementBytes(address.element)));
}

void storeMasked(Emitter *e, Address address, MlirValue vector, MlirValue mask) {
  Attribute alignment = integerAttribute(e, "alignment", 32, elementBytes(address.element));
  buildOp(&e->at, "llvm.intr.masked.store", (MlirType){NULL},
          (MlirValue[]){vector, pointerTo(e, address), mask}, 3, &alignment, 1);
}

MlirValue loadScattered(Emitter *e, const Address *addresses, int lanes) {
  MlirValue scalars[MaxLanes];
  for (int i = 0; i < lanes; i++)
    scalars[i] = loadScalar(e, addresses[i]);
  MlirType type = vectorType(e, storedAs(addresses->element), lanes);
  return fromStored(e, addresses->element, emit(e, "vector.from_elements", type, scalars, lanes));
}
