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
  if (view->offset != 0) {
    MlirValue terms[] = {address,
                         indexConstant(at, view->offset * elementBytes(view->buffer->element))};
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
    if (binding->buffer == view->buffer && binding->offset == view->offset)
      return (Address){binding->pointer, 0, view->buffer->element};
  }
  MlirValue pointer = firstAddress(e, view);
  bindView(e, view, pointer);
  return (Address){pointer, 0, view->buffer->element};
}

Address scratch(Emitter *e, Element element, int64_t count) {
  // A core fetches ahead of its own share, and would take the next thread's lines away.
  int64_t gap =
      e->parts > 1 ? e->settings->target->costs->prefetchReachBytes / elementBytes(element) : 0;
  int64_t share = roundUp(count, CacheLineBytes / elementBytes(element)) + gap;
  View view = newBuffer(e->arena, BufferScratch, element, &(Shape){2, {e->parts, share}});
  return advance(e, viewAddress(e, &view), times(e, e->part, share));
}

// A boolean takes a byte in memory, but a vector of them would be packed into bits.
static Element storedAs(Element element) { return element == ElementBool ? ElementI8 : element; }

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
  if (address.offset == 0)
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

// Finds the address of each lane. Returns whether they are evenly spaced, and by how much.
static bool locateLanes(Emitter *e, Address start, const Layout *layout, Position position,
                        Address *lanes, int64_t *stride) {
  Layout rows, columns = *layout;
  Index column = position.column;
  bool split = splitLayout(layout, position.columns, &rows, &columns);
  if (split)
    start = advance(e, start, emitOffset(e, &rows, position.row));
  else
    column = plus(e, times(e, position.row, position.columns), column);
  Digit innermost = innermostDigit(&columns);
  bool even = split && (columns.count <= 1 || innermost.size % e->settings->target->lanes == 0);
  for (int i = 0; i < position.lanes; i++)
    lanes[i] = even && i > 0 ? displaced(lanes[0], i * innermost.stride)
                             : advance(e, start, emitOffset(e, &columns, shifted(column, i)));
  *stride = position.lanes == 1 ? 1 : innermost.stride;
  return even || position.lanes == 1;
}

MlirValue loadAt(Emitter *e, Address start, const Layout *layout, Position position) {
  Address lanes[MaxLanes] = {0};
  int64_t stride = 0;
  if (locateLanes(e, start, layout, position, lanes, &stride) && (stride == 0 || stride == 1))
    return (stride ? load : loadSplat)(e, lanes[0], position.lanes);
  MlirValue scalars[MaxLanes];
  for (int i = 0; i < position.lanes; i++)
    scalars[i] = loadScalar(e, lanes[i]);
  MlirType type = vectorType(e, storedAs(start.element), position.lanes);
  return fromStored(e, start.element,
                    emit(e, "vector.from_elements", type, scalars, position.lanes));
}

MlirValue loadView(Emitter *e, const View *view, Position position) {
  if (isUniform(view))
    return splat(e, view->buffer->element, position.lanes, constantAt(view, 0));
  return loadAt(e, viewAddress(e, view), &view->layout, position);
}

void prefetchView(Emitter *e, const View *view, Position position, bool toWrite) {
  Address start = {0};
  int64_t stride = 0;
  position.lanes = 1;
  locateLanes(e, viewAddress(e, view), &view->layout, position, &start, &stride);
  prefetch(e, start, toWrite);
}

void storeView(Emitter *e, const View *view, Position position, MlirValue vector) {
  Address lanes[MaxLanes] = {0};
  int64_t stride = 0;
  if (locateLanes(e, viewAddress(e, view), &view->layout, position, lanes, &stride) &&
      stride == 1) {
    store(e, lanes[0], vector);
    return;
  }
  for (int i = 0; i < position.lanes; i++)
    store(e, lanes[i], takeLanes(e, vector, 1, i, 1));
}
