#include "plugin/kernels/emit/emit.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Waking the other threads costs about as much as this many flops or bytes take.
static const double parallelFlops = 4e5, parallelBytes = 2e5;

static const MlirType noType = {NULL};

static MlirNamedAttribute named(MlirContext context, const char *name, MlirAttribute value) {
  return mlirNamedAttributeGet(mlirIdentifierGet(context, stringRef(name)), value);
}

// Creates an op from its state, with `body` in its first region, and moves `at` into that body.
static MlirOperation enterOp(Builder *at, MlirOperationState *state, MlirBlock body, int regions) {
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
  return mlirOperationGetResult(buildOp(at, "arith.constant", type, NULL, 0, &attribute, 1), 0);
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
  e->at.before = buildOp(&e->at, "scf.reduce", noType, NULL, 0, NULL, 0);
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

void endKernel(Emitter *e) { buildOp(&e->at, "scf.yield", noType, NULL, 0, NULL, 0); }

MlirValue emit(Emitter *e, const char *name, MlirType type, const MlirValue *operands, int count) {
  return mlirOperationGetResult(buildOp(&e->at, name, type, operands, count, NULL, 0), 0);
}

MlirValue emitWith(Emitter *e, const char *name, MlirType type, const MlirValue *operands,
                   int count, Attribute attribute) {
  return mlirOperationGetResult(buildOp(&e->at, name, type, operands, count, &attribute, 1), 0);
}

MlirValue emitConstant(Emitter *e, MlirAttribute value) {
  if (pointerMapGet(&e->constants, value.ptr) < 0) {
    e->prelude.before = mlirBlockGetFirstOperation(e->prelude.block);
    MlirOperation op = buildOp(&e->prelude, "arith.constant", mlirAttributeGetType(value), NULL, 0,
                               &(Attribute){"value", value}, 1);
    pointerMapSet(e->arena, &e->constants, value.ptr, e->known.count);
    LIST_PUSH(e->arena, e->known, mlirOperationGetResult(op, 0));
  }
  return e->known.items[pointerMapGet(&e->constants, value.ptr)];
}

Attribute integerAttribute(Emitter *e, const char *name, int bits, int64_t value) {
  return (Attribute){name, mlirIntegerAttrGet(mlirIntegerTypeGet(e->context, bits), value)};
}

static MlirValue integer(Emitter *e, int64_t value) {
  return emitConstant(e, mlirIntegerAttrGet(e->i64, value));
}

static MlirValue integerOp(Emitter *e, const char *name, MlirValue a, MlirValue b) {
  return emit(e, name, e->i64, (MlirValue[]){a, b}, 2);
}

MlirValue indexValue(Emitter *e, Index index) {
  if (isFixed(index))
    return integer(e, index.constant);
  return index.constant ? integerOp(e, "arith.addi", index.value, integer(e, index.constant))
                        : index.value;
}

static Index indexOp(Emitter *e, const char *name, Index a, Index b) {
  MlirValue left = indexValue(e, a);
  return (Index){integerOp(e, name, left, indexValue(e, b)), 0};
}

Index plus(Emitter *e, Index a, Index b) {
  if (isFixed(a) || isFixed(b))
    return isFixed(a) ? shifted(b, a.constant) : shifted(a, b.constant);
  return (Index){integerOp(e, "arith.addi", a.value, b.value), a.constant + b.constant};
}

Index minus(Emitter *e, Index a, Index b) { return plus(e, a, times(e, b, -1)); }

Index times(Emitter *e, Index a, int64_t factor) {
  if (isFixed(a) || factor == 0)
    return fixed(a.constant * factor);
  if (factor == 1)
    return a;
  return (Index){integerOp(e, "arith.muli", a.value, integer(e, factor)), a.constant * factor};
}

Index quotient(Emitter *e, Index a, int64_t divisor) {
  if (isFixed(a))
    return fixed(a.constant / divisor);
  return divisor == 1 ? a : indexOp(e, "arith.divui", a, fixed(divisor));
}

Index modulo(Emitter *e, Index a, int64_t divisor) {
  if (isFixed(a) || divisor == 1)
    return fixed(a.constant % divisor);
  return indexOp(e, "arith.remui", a, fixed(divisor));
}

Index least(Emitter *e, Index a, Index b) {
  if (a.value.ptr == b.value.ptr)
    return (Index){a.value, smaller(a.constant, b.constant)};
  return indexOp(e, "arith.minsi", a, b);
}

Index greatest(Emitter *e, Index a, Index b) {
  if (a.value.ptr == b.value.ptr)
    return (Index){a.value, larger(a.constant, b.constant)};
  return indexOp(e, "arith.maxsi", a, b);
}

// With q = index / (sizes within a digit), the offset is the sum over digits of
// q * (stride - the next digit's size * its stride). That needs no remainders.
Index emitOffset(Emitter *e, const Layout *layout, Index index) {
  Index offset = fixed(0);
  int64_t within = 1, covered = 0;
  for (int i = layout->count - 1; i >= 0; i--) {
    Digit digit = layout->digits[i];
    if (digit.stride != covered)
      offset = plus(e, offset, times(e, quotient(e, index, within), digit.stride - covered));
    within *= digit.size;
    covered = digit.size * digit.stride;
  }
  return offset;
}

Range ownShare(Emitter *e, int64_t count) {
  Index scaled = times(e, e->part, count);
  Index begin = quotient(e, scaled, e->parts);
  return (Range){begin, quotient(e, shifted(scaled, count), e->parts)};
}

Loop beginLoop(Emitter *e, Range range, int64_t step, MlirValue *carried, int count) {
  Loop loop = {.index = range.begin, .around = e->at};
  int64_t length = range.end.constant - range.begin.constant;
  if (range.begin.value.ptr == range.end.value.ptr && length > 0 && length <= step)
    return loop;
  MlirValue bounds[3];
  bounds[0] = indexValue(e, range.begin);
  bounds[1] = indexValue(e, range.end);
  bounds[2] = integer(e, step);
  MlirOperationState state = mlirOperationStateGet(stringRef("scf.for"), e->at.location);
  mlirOperationStateAddOperands(&state, 3, bounds);
  MlirBlock body = mlirBlockCreate(1, &e->i64, &e->at.location);
  for (int i = 0; i < count; i++) {
    MlirType type = mlirValueGetType(carried[i]);
    mlirOperationStateAddOperands(&state, 1, &carried[i]);
    mlirOperationStateAddResults(&state, 1, &type);
    carried[i] = mlirBlockAddArgument(body, type, e->at.location);
  }
  // The emitters unroll what pays. More would only cost compile time and instruction cache.
  MlirNamedAttribute hint = named(
      e->context, "loop_annotation",
      mlirAttributeParseGet(e->context, stringRef("#llvm.loop_annotation<vectorize = <disable "
                                                  "= true>, unroll = <disable = true>>")));
  mlirOperationStateAddAttributes(&state, 1, &hint);
  loop.op = enterOp(&e->at, &state, body, 1);
  loop.index = (Index){mlirBlockGetArgument(body, 0), 0};
  return loop;
}

void endLoop(Emitter *e, const Loop *loop, MlirValue *carried, int count) {
  if (mlirOperationIsNull(loop->op))
    return;
  buildOp(&e->at, "scf.yield", noType, carried, count, NULL, 0);
  e->at = loop->around;
  for (int i = 0; i < count; i++)
    carried[i] = mlirOperationGetResult(loop->op, i);
}

Loop beginPlainLoop(Emitter *e, Range range) { return beginLoop(e, range, 1, NULL, 0); }

void endPlainLoop(Emitter *e, const Loop *loop) { endLoop(e, loop, NULL, 0); }

Loop beginIf(Emitter *e, MlirValue condition) {
  Loop branch = {.around = e->at};
  MlirOperationState state = mlirOperationStateGet(stringRef("scf.if"), e->at.location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  branch.op = enterOp(&e->at, &state, mlirBlockCreate(0, NULL, NULL), 2);
  return branch;
}

void beginElse(Emitter *e, const Loop *branch) {
  buildOp(&e->at, "scf.yield", noType, NULL, 0, NULL, 0);
  e->at.block = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(branch->op, 1), e->at.block);
}

Loop beginChunks(Emitter *e, Range range, int64_t length, Range *chunk) {
  Loop loop = beginLoop(e, range, length, NULL, 0);
  *chunk = (Range){loop.index, least(e, shifted(loop.index, length), range.end)};
  return loop;
}

Pieces pieces(int64_t total, int64_t width) {
  int64_t count = ceilDivide(total, width);
  return (Pieces){.count = count,
                  .wideCount = total / width,
                  .width = width,
                  .narrowWidth = total % width,
                  .visited = upTo(count)};
}

Pieces evenPieces(int64_t total, int64_t width) {
  Pieces p = pieces(total, width);
  p.width = ceilDivide(total, p.count);
  p.narrowWidth = p.width - 1;
  p.wideCount = total - (p.count * p.narrowWidth);
  return p;
}

Index pieceStart(Emitter *e, const Pieces *p, Index number) {
  if (p->wideCount == p->count)
    return times(e, number, p->width);
  Index wide = times(e, least(e, number, fixed(p->wideCount)), p->width - p->narrowWidth);
  return plus(e, wide, times(e, number, p->narrowWidth));
}

bool nextPiece(Emitter *e, Pieces *p) {
  endPlainLoop(e, &p->loop);
  while (p->phase < 2) {
    bool narrow = p->phase++ == 1;
    int64_t first = narrow ? p->wideCount : 0, end = narrow ? p->count : p->wideCount;
    if (first == end)
      continue;
    Range range = p->visited;
    if (first > 0)
      range.begin = greatest(e, range.begin, fixed(first));
    if (end < p->count)
      range.end = least(e, range.end, fixed(end));
    p->loop = beginPlainLoop(e, range);
    p->size = narrow ? p->narrowWidth : p->width;
    p->number = end - first == 1 ? fixed(first) : p->loop.index;
    p->start = shifted(times(e, shifted(p->number, -first), p->size), first * p->width);
    return true;
  }
  return false;
}
