#include "plugin/kernels/llvm/guards.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define NOTE "tensormorph.note"
#define MESSAGES "tensormorph.messages"
// A thread keeps its first error, as one more than the message's offset, until it asks for it.
#define ERROR "tensormorph.error"

static MlirValue build(const Builder *at, const char *name, MlirType type, MlirValue a,
                       MlirValue b) {
  return opResult(
      buildOp(at, name, type, (MlirValue[]){a, b}, mlirValueIsNull(b) ? 1 : 2, NULL, 0));
}

static MlirValue equal(const Builder *at, MlirValue a, MlirValue b) {
  return build(at, "tosa.equal",
               withElement(mlirValueGetType(a), mlirIntegerTypeGet(at->context, 1)), a, b);
}

static MlirValue equalTo(const Builder *at, MlirValue a, int64_t b) {
  return equal(at, a, integerLike(at, mlirValueGetType(a), b));
}

static MlirValue anyOf(Arena *arena, const Builder *at, MlirValue flags) {
  MlirType type = mlirValueGetType(flags), i1 = mlirShapedTypeGetElementType(type);
  int rank = (int)mlirShapedTypeGetRank(type);
  int64_t *sizes = ARENA_NEW(arena, int64_t, rank + 1);
  MlirValue *operands = ARENA_NEW(arena, MlirValue, rank + 1);
  for (int axis = 0; axis < rank; axis++)
    sizes[axis] = mlirShapedTypeGetDimSize(type, axis);
  for (int axis = rank - 1; axis >= 0; axis--) {
    sizes[axis] = 1;
    Attribute along = {"axis", mlirIntegerAttrGet(mlirIntegerTypeGet(at->context, 32), axis)};
    type = mlirRankedTensorTypeGet(rank, sizes, i1, mlirAttributeGetNull());
    flags = opResult(buildOp(at, "tosa.reduce_any", type, &flags, 1, &along, 1));
    operands[axis + 1] = indexConstant(at, 0);
  }
  operands[0] = flags;
  return opResult(buildOp(at, "tensor.extract", i1, operands, rank + 1, NULL, 0));
}

void noteIf(Arena *arena, Guards *guards, const Builder *at, MlirValue failed,
            const char *message) {
  Routines r = routinesOf(guards->module);
  if (guards->messages.count == 0)
    declareEarly(&r, NOTE, (Prototype){r.none, {r.i1, r.i64}}, false);
  Attribute error = {"value", mlirIntegerAttrGet(r.i64, guards->messages.count + 1)};
  MlirValue operands[] = {failed,
                          opResult(buildOp(at, "arith.constant", r.i64, NULL, 0, &error, 1))};
  buildCall(at, NOTE, r.none, operands, 2);
  do
    LIST_PUSH(arena, guards->messages, *message);
  while (*message++);
}

static void noteIfAny(Arena *arena, Guards *guards, MlirOperation op, MlirValue flags,
                      const char *problem) {
  Builder at = builderBefore(op);
  Text message = {0};
  textFormat(&message, "%s at ", problem);
  describeLocationInCode(arena, at.location, &message);
  noteIf(arena, guards, &at, anyOf(arena, &at, flags), textString(&message));
  textFree(&message);
}

static bool isConstantWithin(MlirValue value, int64_t low, int64_t high) {
  Constant constant;
  if (!constantOf(value, &constant))
    return false;
  for (int64_t i = 0; i < (constant.splat ? 1 : constant.count); i++)
    if (constantInteger(&constant, i) < low || constantInteger(&constant, i) > high)
      return false;
  return true;
}

static MlirValue lastRow(const Builder *at, MlirValue table, MlirType indices) {
  MlirType type = mlirValueGetType(table), element = mlirShapedTypeGetElementType(indices);
  if (!mlirShapedTypeIsDynamicDim(type, 1)) {
    int64_t largest = INT64_MAX >> (64 - mlirIntegerTypeGetWidth(element));
    return integerLike(at, indices, smaller(mlirShapedTypeGetDimSize(type, 1) - 1, largest));
  }
  MlirValue one = indexConstant(at, 1), none = {NULL};
  MlirType index = mlirValueGetType(one), unit = tensorType(&(Shape){2, {1, 1}}, element);
  MlirValue last = build(at, "arith.subi", index, build(at, "tensor.dim", index, table, one), one);
  return build(at, "tensor.from_elements", unit, build(at, "arith.index_cast", element, last, none),
               none);
}

static void guardIndices(Arena *arena, Guards *guards, MlirOperation op) {
  MlirValue table = opOperand(op, 0), indices = opOperand(op, 1);
  MlirType type = mlirValueGetType(indices), tableType = mlirValueGetType(table);
  if (!mlirShapedTypeIsDynamicDim(tableType, 1) &&
      isConstantWithin(indices, 0, mlirShapedTypeGetDimSize(tableType, 1) - 1))
    return;
  Builder at = builderBefore(op);
  MlirValue safe = build(&at, "tosa.minimum", type, indices, lastRow(&at, table, type));
  safe = withIntegerOperand(&at, "tosa.maximum", safe, 0);
  MlirValue valid = equal(&at, safe, indices);
  MlirValue invalid =
      build(&at, "tosa.logical_not", mlirValueGetType(valid), valid, (MlirValue){NULL});
  noteIfAny(arena, guards, op, invalid, "an index is out of range");
  mlirOperationSetOperand(op, 1, safe);
}

static MlirValue oneWhere(const Builder *at, MlirValue flags, MlirValue divisor, MlirType type) {
  MlirValue operands[] = {flags, integerLike(at, type, 1), divisor};
  return opResult(buildOp(at, "tosa.select", type, operands, 3, NULL, 0));
}

// x86 also traps on the lowest integer over -1. Over 1, it gives what wrapping around would.
static void guardDivisor(Arena *arena, Guards *guards, MlirOperation op) {
  MlirValue divisor = opOperand(op, 1);
  if (isConstantWithin(divisor, 1, INT64_MAX) || isConstantWithin(divisor, INT64_MIN, -2))
    return;
  Builder at = builderBefore(op);
  MlirValue isZero = equalTo(&at, divisor, 0);
  noteIfAny(arena, guards, op, isZero, "an integer is divided by zero");
  MlirType type = opResultType(op);
  unsigned width = mlirIntegerTypeGetWidth(mlirShapedTypeGetElementType(type));
  MlirValue isLowest = equalTo(&at, opOperand(op, 0), (int64_t)(UINT64_MAX << (width - 1)));
  MlirValue overflows =
      build(&at, "tosa.logical_and", withElement(type, mlirIntegerTypeGet(at.context, 1)), isLowest,
            equalTo(&at, divisor, -1));
  divisor = oneWhere(&at, isZero, divisor, mlirValueGetType(divisor));
  mlirOperationSetOperand(op, 1, oneWhere(&at, overflows, divisor, type));
}

void guardOperands(Arena *arena, Guards *guards) {
  OpList ops = collectOps(arena, guards->module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (opIs(op, "tosa.gather") || opIs(op, "tosa.scatter"))
      guardIndices(arena, guards, op);
    else if (opIs(op, "tosa.intdiv"))
      guardDivisor(arena, guards, op);
    else if (opIs(op, "func.func") && isPublic(op) && !mlirBlockIsNull(bodyOf(op)))
      LIST_PUSH(arena, guards->publicNames, symbolName(op));
  }
}

static void defineState(Routines *r, const Guards *guards) {
  MlirContext context = r->module.context;
  MlirStringRef messages = mlirStringRefCreate(guards->messages.items, guards->messages.count);
  MlirOperation table = beginGlobal(r, MESSAGES, MlirLLVMLinkageInternal,
                                    mlirLLVMArrayTypeGet(r->i8, guards->messages.count),
                                    mlirStringAttrGet(context, messages));
  setAttribute(table, "constant", mlirUnitAttrGet(context));
  MlirOperation error =
      beginGlobal(r, ERROR, MlirLLVMLinkageInternal, r->i64, mlirIntegerAttrGet(r->i64, 0));
  setAttribute(error, "thread_local_", mlirUnitAttrGet(context));
}

// note(failed, code): if (failed && !error) error = code;
static void defineNote(Routines *r) {
  beginRoutine(r, NOTE, MlirLLVMLinkageInternal, (Prototype){r->none, {r->i1, r->i64}});
  MlirValue slot = llvmAddressOf(r, ERROR), old = llvmLoad(r, slot, r->i64);
  MlirValue isFirst = llvmBinary(r, "llvm.and", blockArgument(r, 0), llvmIsZero(r, old));
  llvmStore(r, slot, llvmSelect(r, isFirst, blockArgument(r, 1), old));
  llvmReturn(r, (MlirValue){NULL});
}

// Clears the error, and gives its message or null.
static MlirValue takeError(const Routines *r) {
  MlirValue slot = llvmAddressOf(r, ERROR), error = llvmLoad(r, slot, r->i64);
  llvmStore(r, slot, llvmZero(r, r->i64));
  MlirValue offset = llvmBinary(r, "llvm.sub", error, llvmInteger(r, r->i64, 1));
  MlirValue message = llvmElement(r, llvmAddressOf(r, MESSAGES), r->i8, offset);
  MlirValue isFine = llvmIsZero(r, error);
  return llvmSelect(r, isFine, llvmZero(r, r->pointer), message);
}

bool defineErrorFunctions(const Guards *guards) {
  Routines r = routinesOf(guards->module);
  bool canFail = guards->messages.count > 0;
  if (canFail) {
    if (!dropDeclaration(&r, NOTE))
      return false;
    defineState(&r, guards);
    defineNote(&r);
  }
  for (int i = 0; i < guards->publicNames.count; i++) {
    Text name = {0};
    textFormat(&name, "tensormorph_error_%s", guards->publicNames.items[i].data);
    beginRoutine(&r, textString(&name), MlirLLVMLinkageExternal, (Prototype){.result = r.pointer});
    textFree(&name);
    llvmReturn(&r, canFail ? takeError(&r) : llvmZero(&r, r.pointer));
  }
  return true;
}
