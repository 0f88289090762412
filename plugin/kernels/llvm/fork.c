#include "plugin/kernels/llvm/fork.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include <mlir-c/BuiltinAttributes.h>
#include <stdio.h>

#define FORK "tensormorph.fork"

enum { NameBytes = 64 };

typedef struct {
  char name[NameBytes], body[NameBytes], part[NameBytes];
  MlirBlock block;
  int arguments, headEnd;
  int64_t mostParts;
} Shared;

static MlirType typeOfArgument(const Shared *kernel, int index) {
  return mlirValueGetType(mlirBlockGetArgument(kernel->block, index));
}

static MlirValue slotOf(const Routines *r, MlirValue slots, int index) {
  return llvmElement(r, slots, r->i64, llvmInteger(r, r->i64, index));
}

static void definePart(Arena *arena, Routines *r, const Shared *kernel) {
  beginRoutine(r, kernel->part, MlirLLVMLinkageInternal,
               (Prototype){r->none, {r->pointer, r->i64, r->i64, r->pointer}});
  MlirValue *values = ARENA_NEW(arena, MlirValue, kernel->arguments);
  for (int i = 0; i < kernel->arguments; i++)
    values[i] = i < FirstScratch
                    ? blockArgument(r, 1 + i)
                    : llvmLoad(r, slotOf(r, blockArgument(r, 0), i), typeOfArgument(kernel, i));
  MlirValue room = blockArgument(r, 3), isCaller = llvmIsZero(r, room);
  for (int i = FirstScratch; i < kernel->headEnd; i += 2) {
    values[i] = llvmSelect(r, isCaller, values[i], room);
    room = llvmElement(r, room, r->i8, values[i + 1]);
  }
  llvmCall(r, kernel->body, r->none, values, kernel->arguments);
  llvmReturn(r, (MlirValue){NULL});
}

// It takes the kernel's name, so that the calls stay as they are.
static void defineFork(Routines *r, const Shared *kernel, MlirAttribute type) {
  MlirOperation function = beginRoutine(r, kernel->name, MlirLLVMLinkageInternal, (Prototype){0});
  setAttribute(function, "function_type", type);
  MlirValue count = llvmInteger(r, r->i32, kernel->arguments), bytes = llvmZero(r, r->i64);
  Attribute element = {"elem_type", mlirTypeAttrGet(r->i64)};
  MlirValue slots = opResult(buildOp(&r->at, "llvm.alloca", r->pointer, &count, 1, &element, 1));
  for (int i = 0; i < kernel->arguments; i++) {
    MlirValue value = mlirBlockAddArgument(r->at.block, typeOfArgument(kernel, i), r->at.location);
    if (i >= FirstScratch)
      llvmStore(r, slotOf(r, slots, i), value);
    if (i >= FirstScratch && i < kernel->headEnd && (i - FirstScratch) % 2)
      bytes = llvmBinary(r, "llvm.add", bytes, value);
  }
  MlirValue request[] = {llvmAddressOf(r, kernel->part), slots, bytes, {NULL}};
  request[3] = llvmInteger(r, r->i64, kernel->mostParts);
  llvmCall(r, FORK, r->none, request, COUNT_OF(request));
  llvmReturn(r, (MlirValue){NULL});
}

void forkSharedKernels(Arena *arena, MlirOperation module) {
  OpList functions = collectOps(arena, module, "llvm.func");
  Routines r = routinesOf(module);
  declareRoutine(&r, FORK, (Prototype){r.none, {r.pointer, r.pointer, r.i64, r.i64}});
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = functions.items[i];
    if (!hasAttribute(function, SHARED_ATTRIBUTE))
      continue;
    MlirAttribute numbers = opAttribute(function, SHARED_ATTRIBUTE);
    Shared kernel = {.block = bodyOf(function),
                     .arguments = (int)mlirBlockGetNumArguments(bodyOf(function)),
                     .headEnd = (int)mlirDenseI64ArrayGetElement(numbers, 0),
                     .mostParts = mlirDenseI64ArrayGetElement(numbers, 1)};
    snprintf(kernel.name, NameBytes, "%s", symbolName(function).data);
    snprintf(kernel.body, NameBytes, "%s.body", symbolName(function).data);
    snprintf(kernel.part, NameBytes, "%s.part", symbolName(function).data);
    setAttribute(function, "sym_name", mlirStringAttrGet(r.at.context, stringRef(kernel.body)));
    definePart(arena, &r, &kernel);
    defineFork(&r, &kernel, opAttribute(function, "function_type"));
  }
}
