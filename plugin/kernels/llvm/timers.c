#include "plugin/kernels/llvm/timers.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

// A kernel's cycles are the clock after it, less the clock before it.
#define TIMER                                                                                      \
  "llvm.mlir.global external @\"%s_kernel_cycles\"(dense<0> : tensor<%dxi64>)\n"                   \
  "    : !llvm.array<%d x i64>\n"                                                                  \
  "llvm.func internal @\"%s.clock\"(%%kernel: i64, %%sign: i64) {\n"                               \
  "  %%now = llvm.call_intrinsic \"llvm.readcyclecounter\"() : () -> i64\n"                        \
  "  %%all = llvm.mlir.addressof @\"%s_kernel_cycles\" : !llvm.ptr\n"                              \
  "  %%own = llvm.getelementptr %%all[%%kernel] : (!llvm.ptr, i64) -> !llvm.ptr, i64\n"            \
  "  %%before = llvm.load %%own : !llvm.ptr -> i64\n"                                              \
  "  %%signed = llvm.mul %%now, %%sign : i64\n"                                                    \
  "  %%after = llvm.add %%before, %%signed : i64\n"                                                \
  "  llvm.store %%after, %%own : i64, !llvm.ptr\n"                                                 \
  "  llvm.return\n"                                                                                \
  "}\n"

static void readClock(MlirOperation before, MlirAttribute clock, int kernel, int sign) {
  Builder at = builderBefore(before);
  MlirType i64 = mlirIntegerTypeGet(at.context, 64);
  MlirValue operands[2];
  for (int i = 0; i < 2; i++) {
    Attribute value = {"value", mlirIntegerAttrGet(i64, i ? sign : kernel)};
    operands[i] = opResult(buildOp(&at, "arith.constant", i64, NULL, 0, &value, 1));
  }
  Attribute attributes[] = {
      {"callee", clock},
      {"operandSegmentSizes", mlirDenseI32ArrayGet(at.context, 2, (int32_t[]){2, 0})},
      {"op_bundle_sizes", mlirDenseI32ArrayGet(at.context, 0, NULL)}};
  buildOp(&at, "llvm.call", (MlirType){NULL}, operands, 2, attributes, COUNT_OF(attributes));
}

bool timeKernels(Arena *arena, MlirOperation function) {
  OpList calls = collectOps(arena, function, "func.call");
  OpList exits = collectOps(arena, function, "func.return");
  MlirStringRef name = symbolName(function);
  Text escaped = {0}, text = {0};
  appendEscaped(&escaped, name.data, name.length);
  textFormat(&text, "%s.clock", name.data);
  MlirAttribute clock =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(function), stringRef(textString(&text)));
  textFree(&text);

  int count = 0;
  for (int i = 0; i < calls.count; i++) {
    MlirOperation call = calls.items[i];
    if (!hasAttribute(call, KERNEL_ATTRIBUTE))
      continue;
    MlirOperation timed = opIs(parentOf(call), "scf.parallel") ? parentOf(call) : call;
    readClock(timed, clock, count, -1);
    readClock(mlirOperationGetNextInBlock(timed), clock, count++, 1);
  }
  readClock(mlirBlockGetFirstOperation(bodyOf(function)), clock, count, -1);
  for (int i = 0; i < exits.count; i++)
    readClock(exits.items[i], clock, count, 1);

  const char *symbol = textString(&escaped);
  textFormat(&text, TIMER, symbol, count + 1, count + 1, symbol, symbol);
  textFree(&escaped);
  return appendParsed(parentOf(function), &text);
}
