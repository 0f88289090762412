#include "plugin/kernels/llvm/pool.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/sizes.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include "plugin/kernels/llvm/workspace.h"
#include "plugin/kernels/target/target.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define SLOTS "tensormorph.pool"
#define SWAP "tensormorph.swap"
#define BORROW "tensormorph.borrow"
#define GIVE_BACK "tensormorph.return"
#define UNLOAD "tensormorph.unload"
#define EXHAUSTED "tensormorph.exhausted"

enum { SlotCount = 64, HugePageBytes = 2 << 20 };

static MlirValue bytesWanted(const Builder *at, MlirOperation placeholder, int64_t bytes) {
  MlirValue sizes[] = {indexConstant(at, WorkspaceHeaderBytes + bytes), {NULL}};
  if (opOperandCount(placeholder) > 0) {
    sizes[1] = opOperand(placeholder, 0);
    sizes[0] = opResult(buildOp(at, "arith.maxsi", mlirValueGetType(sizes[0]), sizes, 2, NULL, 0));
  }
  return opResult(
      buildOp(at, "arith.index_cast", mlirIntegerTypeGet(at->context, 64), sizes, 1, NULL, 0));
}

void borrowWorkspaces(Arena *arena, MlirOperation module, int64_t bytes) {
  MlirType type = mlirMemRefTypeContiguousGet(
      mlirIntegerTypeGet(mlirOperationGetContext(module), 8), 1, &bytes, mlirAttributeGetNull());
  OpList placeholders = collectOps(arena, module, "memref.alloca");
  for (int i = 0; i < placeholders.count; i++) {
    MlirOperation placeholder = placeholders.items[i];
    if (!hasAttribute(placeholder, WORKSPACE_ATTRIBUTE))
      continue;
    Builder at = builderBefore(placeholder);
    MlirValue wanted = bytesWanted(&at, placeholder, bytes);
    MlirValue workspace = opResult(buildCall(&at, BORROW, type, &wanted, 1));
    at.before = mlirBlockGetTerminator(at.block);
    buildCall(&at, GIVE_BACK, (MlirType){NULL}, &workspace, 1);
    mlirValueReplaceAllUsesOfWith(opResult(placeholder), workspace);
    mlirOperationDestroy(placeholder);
  }
  Routines r = routinesOf(module);
  declareEarly(&r, BORROW, (Prototype){type, {r.i64}}, true);
  declareEarly(&r, GIVE_BACK, (Prototype){r.none, {type}}, true);
}

// static void *slots[SlotCount];
static void defineSlots(Routines *r) {
  MlirType type = mlirLLVMArrayTypeGet(r->pointer, SlotCount);
  beginGlobal(r, SLOTS, MlirLLVMLinkageInternal, type, mlirAttributeGetNull());
  llvmReturn(r, llvmZero(r, type));
}

static MlirValue exchange(const Routines *r, MlirValue slot, MlirValue value) {
  enum { Exchange = 0, AcquireAndRelease = 6 };
  Attribute attributes[] = {{"bin_op", mlirIntegerAttrGet(r->i64, Exchange)},
                            {"ordering", mlirIntegerAttrGet(r->i64, AcquireAndRelease)}};
  return opResult(buildOp(&r->at, "llvm.atomicrmw", r->pointer, (MlirValue[]){slot, value}, 2,
                          attributes, COUNT_OF(attributes)));
}

// Given null it takes a workspace, and given a workspace it puts that back:
//   do held = exchange(&slots[i++], held); while (!held == !given && i < SlotCount);
//   return held;
static void defineSwap(Routines *r) {
  beginRoutine(r, SWAP, MlirLLVMLinkageInternal, (Prototype){r->pointer, {r->pointer}});
  MlirBlock visit = addBlock(r, (Prototype){.parameters = {r->i64, r->pointer}});
  MlirBlock done = addBlock(r, (Prototype){0});
  MlirValue given = blockArgument(r, 0), taking = llvmIsZero(r, given);
  llvmJump(r, (Edge){visit, {llvmZero(r, r->i64), given}});

  r->at.block = visit;
  MlirValue index = blockArgument(r, 0);
  MlirValue slot = llvmElement(r, llvmAddressOf(r, SLOTS), r->pointer, index);
  MlirValue held = exchange(r, slot, blockArgument(r, 1));
  MlirValue unchanged = llvmCompare(r, Equal, llvmIsZero(r, held), taking);
  MlirValue next = llvmBinary(r, "llvm.add", index, llvmInteger(r, r->i64, 1));
  MlirValue more = llvmCompare(r, UnsignedLess, next, llvmInteger(r, r->i64, SlotCount));
  llvmBranch(r, llvmBinary(r, "llvm.and", unchanged, more), (Edge){visit, {next, held}},
             (Edge){.block = done});

  r->at.block = done;
  llvmReturn(r, held);
}

static MlirValue swap(const Routines *r, MlirValue given) {
  return llvmCall(r, SWAP, r->pointer, &given, 1);
}

static MlirValue pointerOnStack(const Routines *r) {
  MlirValue count = llvmInteger(r, r->i32, 1);
  Attribute element = {"elem_type", mlirTypeAttrGet(r->pointer)};
  return opResult(buildOp(&r->at, "llvm.alloca", r->pointer, &count, 1, &element, 1));
}

// Takes a workspace from the slots if it is large enough, or else allocates one. Its header has its
// size. A large one asks for huge pages, and one that has to grow takes a quarter more.
static void defineBorrow(Routines *r, bool linked) {
  enum { AdviseHugePages = 14 };
  beginRoutine(r, BORROW, MlirLLVMLinkageInternal, (Prototype){r->pointer, {r->i64}});
  MlirBlock measure = addBlock(r, (Prototype){0}), advise = addBlock(r, (Prototype){0}),
            allocate = addBlock(r, (Prototype){.parameters = {r->i64}}),
            stop = addBlock(r, (Prototype){0}),
            done = addBlock(r, (Prototype){.parameters = {r->pointer}});
  MlirValue wanted = blockArgument(r, 0), place = pointerOnStack(r);
  MlirValue taken = swap(r, llvmZero(r, r->pointer));
  llvmBranch(r, llvmIsZero(r, taken), (Edge){allocate, {wanted}}, (Edge){.block = measure});

  r->at.block = measure;
  MlirValue spare = llvmBinary(r, "llvm.lshr", wanted, llvmInteger(r, r->i64, 2));
  MlirValue more = llvmBinary(r, "llvm.add", wanted, spare);
  llvmBranch(r, llvmCompare(r, UnsignedLess, llvmLoad(r, taken, r->i64), wanted),
             (Edge){allocate, {more}}, (Edge){done, {taken}});

  r->at.block = allocate;
  llvmCall(r, "free", r->none, &taken, 1);
  MlirValue bytes = blockArgument(r, 0), page = llvmInteger(r, r->i64, HugePageBytes);
  MlirValue isSmall = llvmCompare(r, UnsignedLess, bytes, page);
  MlirValue request[] = {
      place, llvmSelect(r, isSmall, llvmInteger(r, r->i64, CacheLineBytes), page), bytes};
  MlirValue error = llvmCall(r, "posix_memalign", r->i32, request, COUNT_OF(request));
  llvmBranch(r, llvmIsZero(r, error), (Edge){.block = advise}, (Edge){.block = stop});

  r->at.block = advise;
  MlirValue fresh = llvmLoad(r, place, r->pointer);
  MlirValue wholePages = llvmBinary(r, "llvm.and", bytes, llvmInteger(r, r->i64, -HugePageBytes));
  MlirValue advice[] = {fresh, wholePages, llvmInteger(r, r->i32, AdviseHugePages)};
  llvmCall(r, "madvise", r->i32, advice, COUNT_OF(advice));
  llvmStore(r, fresh, bytes);
  llvmJump(r, (Edge){done, {fresh}});

  r->at.block = stop;
  if (linked)
    llvmCall(r, EXHAUSTED, r->none, NULL, 0);
  buildOp(&r->at, "llvm.intr.trap", r->none, NULL, 0, NULL, 0);
  buildOp(&r->at, "llvm.unreachable", r->none, NULL, 0, NULL, 0);

  r->at.block = done;
  llvmReturn(r, blockArgument(r, 0));
}

// free(swap(workspace)), which frees nothing unless all slots are full.
static void defineGiveBack(Routines *r) {
  beginRoutine(r, GIVE_BACK, MlirLLVMLinkageInternal, (Prototype){r->none, {r->pointer}});
  MlirValue spare = swap(r, blockArgument(r, 0));
  llvmCall(r, "free", r->none, &spare, 1);
  llvmReturn(r, (MlirValue){NULL});
}

// do free(workspace = swap(NULL)); while (workspace);
static void defineUnload(Routines *r) {
  beginRoutine(r, UNLOAD, MlirLLVMLinkageInternal, (Prototype){0});
  MlirBlock next = addBlock(r, (Prototype){0}), done = addBlock(r, (Prototype){0});
  llvmJump(r, (Edge){.block = next});

  r->at.block = next;
  MlirValue workspace = swap(r, llvmZero(r, r->pointer));
  llvmCall(r, "free", r->none, &workspace, 1);
  llvmBranch(r, llvmIsZero(r, workspace), (Edge){.block = done}, (Edge){.block = next});

  r->at.block = done;
  llvmReturn(r, (MlirValue){NULL});
}

static void runOnUnloading(const Routines *r, const char *name) {
  enum { DefaultPriority = 65535 };
  MlirContext context = r->module.context;
  MlirAttribute function = mlirFlatSymbolRefAttrGet(context, stringRef(name)),
                priority = mlirIntegerAttrGet(r->i32, DefaultPriority),
                noData = mlirAttributeParseGet(context, stringRef("#llvm.zero"));
  Attribute lists[] = {{"dtors", mlirArrayAttrGet(context, 1, &function)},
                       {"priorities", mlirArrayAttrGet(context, 1, &priority)},
                       {"data", mlirArrayAttrGet(context, 1, &noData)}};
  buildOp(&r->module, "llvm.mlir.global_dtors", r->none, NULL, 0, lists, COUNT_OF(lists));
}

bool definePool(MlirOperation module, bool linked) {
  static const char *const declared[] = {BORROW, GIVE_BACK, "posix_memalign", "madvise", "free"};
  Routines r = routinesOf(module);
  for (int i = 0; i < COUNT_OF(declared); i++)
    if (!dropDeclaration(&r, declared[i]))
      return false;
  declareRoutine(&r, "posix_memalign", (Prototype){r.i32, {r.pointer, r.i64, r.i64}});
  declareRoutine(&r, "madvise", (Prototype){r.i32, {r.pointer, r.i64, r.i32}});
  declareRoutine(&r, "free", (Prototype){r.none, {r.pointer}});
  if (linked)
    declareRoutine(&r, EXHAUSTED, (Prototype){0});
  defineSlots(&r);
  defineSwap(&r);
  defineBorrow(&r, linked);
  defineGiveBack(&r);
  defineUnload(&r);
  runOnUnloading(&r, UNLOAD);
  return true;
}
