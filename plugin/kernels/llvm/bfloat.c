#include "plugin/kernels/llvm/bfloat.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/routine.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

bool computesBfloat(Arena *arena, MlirOperation root) {
  OpList ops = collectOps(arena, root, NULL);
  for (int i = 0; i < ops.count; i++)
    if (mlirOperationGetNumResults(ops.items[i]) == 1 &&
        mlirTypeIsABF16(opResultType(ops.items[i])))
      return true;
  return false;
}

// To nearest, ties to even; a NaN stays one.
void defineBfloatRounding(MlirOperation module) {
  enum { BelowHalf = 0x7FFF, QuietNan = 0x7FC0, Unordered = 14 };
  Routines routines = routinesOf(module), *r = &routines;
  MlirType f32 = mlirF32TypeGet(r->at.context), bf16 = mlirBF16TypeGet(r->at.context);
  hideSymbol(beginRoutine(r, "__truncsfbf2", MlirLLVMLinkageWeak, (Prototype){bf16, {f32}}));
  MlirValue x = blockArgument(r, 0), bits = llvmConvert(r, "llvm.bitcast", x, r->i32);
  MlirValue dropped = llvmInteger(r, r->i32, 16), kept = llvmBinary(r, "llvm.lshr", bits, dropped);
  MlirValue isOdd = llvmBinary(r, "llvm.and", kept, llvmInteger(r, r->i32, 1));
  MlirValue bias = llvmBinary(r, "llvm.add", isOdd, llvmInteger(r, r->i32, BelowHalf));
  MlirValue rounded = llvmBinary(r, "llvm.lshr", llvmBinary(r, "llvm.add", bits, bias), dropped);
  Attribute predicate = {"predicate", mlirIntegerAttrGet(r->i64, Unordered)};
  MlirValue isNan =
      opResult(buildOp(&r->at, "llvm.fcmp", r->i1, (MlirValue[]){x, x}, 2, &predicate, 1));
  MlirValue chosen = llvmSelect(r, isNan, llvmInteger(r, r->i32, QuietNan), rounded);
  MlirValue half = llvmConvert(r, "llvm.trunc", chosen, mlirIntegerTypeGet(r->at.context, 16));
  llvmReturn(r, llvmConvert(r, "llvm.bitcast", half, bf16));
}

const char *exactBfloatFeatures(const Target *target) {
  bool isX86 = hasExtension(target, "sse2");
#ifdef __x86_64__
  isX86 = isX86 || target->lanes == 1; // scalar code is for the host
#endif
  return isX86 ? "\"-avx512bf16\", \"-avxneconvert\"" : NULL;
}
