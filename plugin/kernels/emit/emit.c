#include "plugin/kernels/emit/emit.h"

#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Waking the other threads costs about as much as this many flops or bytes take.
static const double parallelFlops = 4e5, parallelBytes = 2e5;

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

MlirValue indexConstant(const Builder *at, int64_t value) {
  MlirType type = mlirIndexTypeGet(at->context);
  Attribute attribute = {"value", mlirIntegerAttrGet(type, value)};
  return opResult(buildOp(at, "arith.constant", type, NULL, 0, &attribute, 1));
}

static MlirOperation forkThreads(Emitter *e) {
  MlirValue bounds[] = {indexConstant(&e->at, 0), indexConstant(&e->at, e->parts),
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

void describeMore(KernelInfo *info, const char *format, ...) {
  size_t used = strlen(info->description);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(info->description + used, sizeof info->description - used, format, arguments);
  va_end(arguments);
}

static MlirAttribute describe(Emitter *e, const KernelInfo *info) {
  MlirNamedAttribute fields[] = {
      named(e->context, "kind", mlirStringAttrGet(e->context, stringRef(info->kind))),
      named(e->context, "description", mlirStringAttrGet(e->context, stringRef(info->description))),
      named(e->context, "flops", mlirIntegerAttrGet(e->i64, (int64_t)info->flops)),
      named(e->context, "bytes", mlirIntegerAttrGet(e->i64, (int64_t)info->bytes))};
  return mlirDictionaryAttrGet(e->context, COUNT_OF(fields), fields);
}

int threadsFor(const Settings *settings, const KernelInfo *info) {
  return info->flops > parallelFlops || info->bytes > parallelBytes ? settings->threads : 1;
}

Emitter beginKernel(const Site *site, const KernelInfo *info) {
  Emitter e = {.arena = site->arena,
               .settings = site->settings,
               .context = site->at.context,
               .outside = site->at,
               .at = site->at,
               .i64 = mlirIntegerTypeGet(site->at.context, 64),
               .pointer = mlirLLVMPointerTypeGet(site->at.context, 0),
               .parts = threadsFor(site->settings, info)};
  MlirOperation parallel = e.parts > 1 ? forkThreads(&e) : (MlirOperation){NULL};

  MlirOperationState state = mlirOperationStateGet(stringRef("scf.execute_region"), e.at.location);
  MlirNamedAttribute attributes[] = {named(e.context, KERNEL_ATTRIBUTE, describe(&e, info)),
                                     named(e.context, "no_inline", mlirUnitAttrGet(e.context))};
  mlirOperationStateAddAttributes(&state, COUNT_OF(attributes), attributes);
  MlirOperation kernel = enterOp(&e.at, &state, mlirBlockCreate(0, NULL, NULL), 1);
  e.outside.before = e.parts > 1 ? parallel : kernel;
  e.prelude = e.at;
  return e;
}

void endKernel(Emitter *e) { buildOp(&e->at, "scf.yield", (MlirType){NULL}, NULL, 0, NULL, 0); }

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
  return e->known.items[pointerMapGet(&e->constants, value.ptr)];
}

Attribute integerAttribute(Emitter *e, const char *name, int bits, int64_t value) {
  return (Attribute){name, mlirIntegerAttrGet(mlirIntegerTypeGet(e->context, bits), value)};
}
