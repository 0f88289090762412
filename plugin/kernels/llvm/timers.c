#include "plugin/kernels/llvm/timers.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static void defineCounters(Routines *r, const char *name, int64_t count) {
  MlirType list = mlirRankedTensorTypeGet(1, &count, r->i64, mlirAttributeGetNull());
  beginGlobal(r, name, MlirLLVMLinkageExternal, mlirLLVMArrayTypeGet(r->i64, (unsigned)count),
              mlirDenseElementsAttrInt64SplatGet(list, 0));
}

static MlirValue cycleCounter(const Routines *r) {
  MlirContext context = r->at.context;
  Attribute attributes[] = {
      {"intrin", mlirStringAttrGet(context, stringRef("llvm.readcyclecounter"))},
      {"operandSegmentSizes", mlirDenseI32ArrayGet(context, 2, (int32_t[]){0, 0})},
      {"op_bundle_sizes", mlirDenseI32ArrayGet(context, 0, NULL)}};
  return opResult(
      buildOp(&r->at, "llvm.call_intrinsic", r->i64, NULL, 0, attributes, COUNT_OF(attributes)));
}

// A kernel's cycles are the clock after it, less the clock before it:
// clock(kernel, sign): counters[kernel] += sign * now;
static void defineClock(Routines *r, const char *name, const char *counters) {
  beginRoutine(r, name, MlirLLVMLinkageInternal, (Prototype){r->none, {r->i64, r->i64}});
  MlirValue term = llvmBinary(r, "llvm.mul", cycleCounter(r), blockArgument(r, 1));
  MlirValue counter = llvmElement(r, llvmAddressOf(r, counters), r->i64, blockArgument(r, 0));
  llvmStore(r, counter, llvmBinary(r, "llvm.add", llvmLoad(r, counter, r->i64), term));
  llvmReturn(r, (MlirValue){NULL});
}

static void readClock(Routines *r, MlirOperation before, const char *clock, int kernel, int sign) {
  r->at = builderBefore(before);
  MlirValue arguments[2] = {llvmInteger(r, r->i64, kernel)};
  arguments[1] = llvmInteger(r, r->i64, sign);
  llvmCall(r, clock, r->none, arguments, COUNT_OF(arguments));
}

void timeKernels(Arena *arena, MlirOperation function) {
  OpList calls = collectOps(arena, function, "func.call");
  OpList exits = collectOps(arena, function, "func.return");
  Routines r = routinesOf(parentOf(function));
  Text clockName = {0}, countersName = {0};
  textFormat(&clockName, "%s.clock", symbolName(function).data);
  textFormat(&countersName, "%s_kernel_cycles", symbolName(function).data);
  const char *clock = textString(&clockName), *counters = textString(&countersName);

  int count = 0;
  for (int i = 0; i < calls.count; i++) {
    MlirOperation call = calls.items[i];
    if (!hasAttribute(call, KERNEL_ATTRIBUTE))
      continue;
    MlirOperation timed = opIs(parentOf(call), "scf.parallel") ? parentOf(call) : call;
    readClock(&r, timed, clock, count, -1);
    readClock(&r, mlirOperationGetNextInBlock(timed), clock, count++, 1);
  }
  readClock(&r, mlirBlockGetFirstOperation(bodyOf(function)), clock, count, -1);
  for (int i = 0; i < exits.count; i++)
    readClock(&r, exits.items[i], clock, count, 1);

  defineCounters(&r, counters, count + 1);
  defineClock(&r, clock, counters);
  textFree(&clockName);
  textFree(&countersName);
}
