#include "plugin/kernels/emit/emit.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/schedule/print.h"
#include <assert.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>

MlirNamedAttribute named(MlirContext context, const char *name, MlirAttribute value) {
  return mlirNamedAttributeGet(mlirIdentifierGet(context, stringRef(name)), value);
}

MlirOperation enterOp(Builder *at, MlirOperationState *state, MlirBlock body, int regions) {
  for (int i = 0; i < regions; i++) {
    MlirRegion region = mlirRegionCreate();
    if (i == 0)
      mlirRegionAppendOwnedBlock(region, body);
    mlirOperationStateAddOwnedRegions(state, 1, &region);
  }
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockInsertOwnedOperationBefore(at->block, at->before, op);
  *at = (Builder){at->context, body, {NULL}, at->location};
  return op;
}

static MlirOperation forkThreads(Emitter *e) {
  MlirValue bounds[] = {indexConstant(&e->at, 0), indexConstant(&e->at, known(e->parts.constant)),
                        indexConstant(&e->at, 1)};
  MlirOperationState state = mlirOperationStateGet(stringRef("scf.parallel"), e->at.location);
  mlirOperationStateAddOperands(&state, 3, bounds);
  MlirNamedAttribute segments = named(e->context, "operandSegmentSizes",
                                      mlirDenseI32ArrayGet(e->context, 4, (int32_t[]){1, 1, 1, 0}));
  mlirOperationStateAddAttributes(&state, 1, &segments);
  MlirType index = mlirIndexTypeGet(e->context);
  MlirBlock body = mlirBlockCreate(1, &index, &e->at.location);
  MlirOperation parallel = enterOp(&e->at, &state, body, 1);
  e->at.before = buildOp(&e->at, "scf.reduce", (MlirType){NULL}, NULL, 0, NULL, 0);
  e->part.value =
      emit(e, "arith.index_cast", e->i64, (MlirValue[]){mlirBlockGetArgument(body, 0)}, 1);
  return parallel;
}

// With these values, the call does all the work itself.
static void takePartAsArguments(Emitter *e) {
  Index *arguments[FirstScratch] = {&e->part, &e->parts};
  for (int i = 0; i < FirstScratch; i++) {
    *arguments[i] =
        (Index){emitWith(e, "arith.constant", e->i64, NULL, 0, integerAttribute(e, "value", 64, i)),
                sized(0)};
    LIST_PUSH(e->arena, e->head, arguments[i]->value);
  }
}

static MlirAttribute describe(Emitter *e, const Schedule *schedule) {
  const Summary *summary = &schedule->summary;
  Text text = {0};
  printSchedule(&text, schedule);
  MlirAttribute printed = mlirStringAttrGet(e->context, stringRef(textString(&text)));
  textFree(&text);
  MlirNamedAttribute fields[] = {
      named(e->context, "kind", mlirStringAttrGet(e->context, stringRef(summary->kind))),
      named(e->context, "description",
            mlirStringAttrGet(e->context, stringRef(summary->description))),
      named(e->context, "schedule", printed),
      named(e->context, "flops", mlirIntegerAttrGet(e->i64, (int64_t)summary->flops)),
      named(e->context, "bytes", mlirIntegerAttrGet(e->i64, (int64_t)summary->bytes))};
  return mlirDictionaryAttrGet(e->context, COUNT_OF(fields), fields);
}

Emitter beginKernel(Storage *storage, const Settings *settings, Builder at,
                    const Schedule *schedule) {
  Emitter e = {.arena = storage->arena,
               .settings = settings,
               .storage = storage,
               .context = at.context,
               .outside = at,
               .at = at,
               .i64 = mlirIntegerTypeGet(at.context, 64),
               .pointer = mlirLLVMPointerTypeGet(at.context, 0),
               .parts.constant = sized(schedule->threads)};
  MlirOperation parallel = {NULL};
  if (settings->linksThreads && schedule->mostParts > 1)
    takePartAsArguments(&e);
  else if (schedule->threads > 1)
    parallel = forkThreads(&e);

  MlirOperationState state = mlirOperationStateGet(stringRef("scf.execute_region"), e.at.location);
  MlirNamedAttribute attributes[] = {named(e.context, KERNEL_ATTRIBUTE, describe(&e, schedule)),
                                     named(e.context, "no_inline", mlirUnitAttrGet(e.context))};
  mlirOperationStateAddAttributes(&state, COUNT_OF(attributes), attributes);
  MlirOperation kernel = enterOp(&e.at, &state, mlirBlockCreate(0, NULL, NULL), 1);
  e.outside.before = mlirOperationIsNull(parallel) ? kernel : parallel;
  e.prelude = e.at;
  // The kernel's ops go after this one, and its sizes before it.
  e.sizes = sizeWriter(storage->shapes, &e.outside);
  e.sizes.at = e.at;
  e.sizes.at.before = definingOp(emitConstant(&e, mlirIntegerAttrGet(e.i64, 0)));
  return e;
}

void endKernel(Emitter *e, const Schedule *schedule) {
  buildOp(&e->at, "scf.yield", (MlirType){NULL}, NULL, 0, NULL, 0);
  if (e->head.count == 0)
    return;
  int64_t numbers[] = {e->head.count, schedule->mostParts};
  e->prelude.before = mlirBlockGetFirstOperation(e->prelude.block);
  buildOp(&e->prelude, "builtin.unrealized_conversion_cast", e->i64, e->head.items, e->head.count,
          &(Attribute){SHARED_ATTRIBUTE, mlirDenseI64ArrayGet(e->context, 2, numbers)}, 1);
}

MlirValue emit(Emitter *e, const char *name, MlirType type, const MlirValue *operands, int count) {
  return opResult(buildOp(&e->at, name, type, operands, count, NULL, 0));
}

MlirValue emitWith(Emitter *e, const char *name, MlirType type, const MlirValue *operands,
                   int count, Attribute attribute) {
  return opResult(buildOp(&e->at, name, type, operands, count, &attribute, 1));
}

MlirValue emitConstant(Emitter *e, MlirAttribute value) {
  if (pointerMapGet(&e->constants, value.ptr) < 0) {
    e->prelude.before = mlirBlockGetFirstOperation(e->prelude.block);
    MlirOperation op = buildOp(&e->prelude, "arith.constant", mlirAttributeGetType(value), NULL, 0,
                               &(Attribute){"value", value}, 1);
    pointerMapSet(e->arena, &e->constants, value.ptr, e->known.count);
    LIST_PUSH(e->arena, e->known, opResult(op));
  }
  assert(e->known.count > 0 && e->known.items);
  return e->known.items[pointerMapGet(&e->constants, value.ptr)];
}

Attribute integerAttribute(Emitter *e, const char *name, int bits, int64_t value) {
  return (Attribute){name, mlirIntegerAttrGet(mlirIntegerTypeGet(e->context, bits), value)};
}
