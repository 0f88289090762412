#include "plugin/kernels/llvm/pool.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/layout.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/workspace.h"
#include "plugin/kernels/target/target.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

enum { HugePageBytes = 2 << 20 };

// Takes the first workspace in a slot, or allocates one. A large one asks for huge pages (14).
#define BORROW                                                                                     \
  "llvm.mlir.global internal @tensormorph.pool() : !llvm.array<64 x ptr> {\n"                      \
  "  %%empty = llvm.mlir.zero : !llvm.array<64 x ptr>\n"                                           \
  "  llvm.return %%empty : !llvm.array<64 x ptr>\n"                                                \
  "}\n"                                                                                            \
  "llvm.func internal @tensormorph.borrow() -> !llvm.ptr {\n"                                      \
  "  %%workspace = llvm.call @tensormorph.take() : () -> !llvm.ptr\n"                              \
  "  %%null = llvm.mlir.zero : !llvm.ptr\n"                                                        \
  "  %%none = llvm.icmp \"eq\" %%workspace, %%null : !llvm.ptr\n"                                  \
  "  llvm.cond_br %%none, ^allocate, ^done(%%workspace : !llvm.ptr)\n"                             \
  "^allocate:\n"                                                                                   \
  "  %%alignment = llvm.mlir.constant(%lld : i64) : i64\n"                                         \
  "  %%size = llvm.mlir.constant(%lld : i64) : i64\n"                                              \
  "  %%one = llvm.mlir.constant(1 : i32) : i32\n"                                                  \
  "  %%out = llvm.alloca %%one x !llvm.ptr : (i32) -> !llvm.ptr\n"                                 \
  "  %%error = llvm.call @posix_memalign(%%out, %%alignment, %%size)\n"                            \
  "      : (!llvm.ptr, i64, i64) -> i32\n"                                                         \
  "  %%failed = llvm.icmp \"uge\" %%error, %%one : i32\n"                                          \
  "  llvm.cond_br %%failed, ^stop, ^advise\n"                                                      \
  "^advise:\n"                                                                                     \
  "  %%new = llvm.load %%out : !llvm.ptr -> !llvm.ptr\n"                                           \
  "  %%huge = llvm.mlir.constant(%lld : i64) : i64\n"                                              \
  "  %%advice = llvm.mlir.constant(14 : i32) : i32\n"                                              \
  "  llvm.call @madvise(%%new, %%huge, %%advice) : (!llvm.ptr, i64, i32) -> i32\n"                 \
  "  llvm.br ^done(%%new : !llvm.ptr)\n"                                                           \
  "^stop:\n"                                                                                       \
  "  llvm.intr.trap\n"                                                                             \
  "  llvm.unreachable\n"                                                                           \
  "^done(%%result: !llvm.ptr):\n"                                                                  \
  "  llvm.return %%result : !llvm.ptr\n"                                                           \
  "}\n"

// `swap` goes through the slots, exchanging each for what it holds, until that is null or, when it
// started with null, no longer is. So it serves both to take a workspace and to put one back.
static const char *const slots =
    "llvm.func internal @tensormorph.swap(%given: !llvm.ptr) -> !llvm.ptr {\n"
    "  %null = llvm.mlir.zero : !llvm.ptr\n"
    "  %zero = llvm.mlir.constant(0 : i64) : i64\n"
    "  %one = llvm.mlir.constant(1 : i64) : i64\n"
    "  %count = llvm.mlir.constant(64 : i64) : i64\n"
    "  %pool = llvm.mlir.addressof @tensormorph.pool : !llvm.ptr\n"
    "  %taking = llvm.icmp \"eq\" %given, %null : !llvm.ptr\n"
    "  llvm.br ^visit(%zero, %given : i64, !llvm.ptr)\n"
    "^visit(%index: i64, %held: !llvm.ptr):\n"
    "  %slot = llvm.getelementptr %pool[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr\n"
    "  %found = llvm.atomicrmw xchg %slot, %held acq_rel : !llvm.ptr, !llvm.ptr\n"
    "  %empty = llvm.icmp \"eq\" %found, %null : !llvm.ptr\n"
    "  %unchanged = llvm.icmp \"eq\" %empty, %taking : i1\n"
    "  %next = llvm.add %index, %one : i64\n"
    "  %more = llvm.icmp \"ult\" %next, %count : i64\n"
    "  %again = llvm.and %unchanged, %more : i1\n"
    "  llvm.cond_br %again, ^visit(%next, %found : i64, !llvm.ptr), ^done\n"
    "^done:\n"
    "  llvm.return %found : !llvm.ptr\n"
    "}\n"
    "llvm.func internal @tensormorph.take() -> !llvm.ptr {\n"
    "  %null = llvm.mlir.zero : !llvm.ptr\n"
    "  %workspace = llvm.call @tensormorph.swap(%null) : (!llvm.ptr) -> !llvm.ptr\n"
    "  llvm.return %workspace : !llvm.ptr\n"
    "}\n"
    "llvm.func internal @tensormorph.return(%workspace: !llvm.ptr) {\n"
    "  %spare = llvm.call @tensormorph.swap(%workspace) : (!llvm.ptr) -> !llvm.ptr\n"
    "  llvm.call @free(%spare) : (!llvm.ptr) -> ()\n"
    "  llvm.return\n"
    "}\n"
    "llvm.func internal @tensormorph.unload() {\n"
    "  %null = llvm.mlir.zero : !llvm.ptr\n"
    "  llvm.br ^next\n"
    "^next:\n"
    "  %workspace = llvm.call @tensormorph.take() : () -> !llvm.ptr\n"
    "  llvm.call @free(%workspace) : (!llvm.ptr) -> ()\n"
    "  %none = llvm.icmp \"eq\" %workspace, %null : !llvm.ptr\n"
    "  llvm.cond_br %none, ^done, ^next\n"
    "^done:\n"
    "  llvm.return\n"
    "}\n"
    "llvm.mlir.global_dtors dtors = [@tensormorph.unload], priorities = [65535 : i32],\n"
    "    data = [#llvm.zero]\n"
    "llvm.func @posix_memalign(!llvm.ptr, i64, i64) -> i32\n"
    "llvm.func @madvise(!llvm.ptr, i64, i32) -> i32\n"
    "llvm.func @free(!llvm.ptr)\n";

static MlirOperation call(const Builder *at, const char *callee, MlirType result,
                          MlirValue *operand) {
  Attribute attribute = {"callee", mlirFlatSymbolRefAttrGet(at->context, stringRef(callee))};
  return buildOp(at, "func.call", result, operand, operand != NULL, &attribute, 1);
}

bool borrowWorkspaces(Arena *arena, MlirOperation module, int64_t bytes) {
  MlirType type = mlirMemRefTypeContiguousGet(
      mlirIntegerTypeGet(mlirOperationGetContext(module), 8), 1, &bytes, mlirAttributeGetNull());
  OpList placeholders = collectOps(arena, module, "memref.alloca");
  for (int i = 0; i < placeholders.count; i++) {
    MlirOperation placeholder = placeholders.items[i];
    if (!hasAttribute(placeholder, WORKSPACE_ATTRIBUTE))
      continue;
    Builder at = builderBefore(placeholder);
    MlirValue workspace = opResult(call(&at, "tensormorph.borrow", type, NULL));
    at.before = mlirBlockGetTerminator(at.block);
    call(&at, "tensormorph.return", (MlirType){NULL}, &workspace);
    mlirValueReplaceAllUsesOfWith(opResult(placeholder), workspace);
    mlirOperationDestroy(placeholder);
  }
  Text text = {0};
  textFormat(
      &text,
      "func.func private @tensormorph.borrow() -> memref<%lldxi8> attributes {llvm.bareptr}\n"
      "func.func private @tensormorph.return(memref<%lldxi8>) attributes {llvm.bareptr}\n",
      (long long)bytes, (long long)bytes);
  return appendParsed(module, &text);
}

bool definePool(MlirOperation module, int64_t bytes) {
  static const char *const declared[] = {"tensormorph.borrow", "tensormorph.return",
                                         "posix_memalign", "madvise", "free"};
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  bool clash = false;
  for (int i = 0; i < COUNT_OF(declared) && !clash; i++) {
    MlirOperation old = mlirSymbolTableLookup(symbols, stringRef(declared[i]));
    if (mlirOperationIsNull(old))
      continue;
    clash = !opIs(old, "llvm.func") || !mlirBlockIsNull(bodyOf(old));
    if (clash)
      fail(mlirOperationGetLocation(old),
           "compiled code needs the C library's '%s': rename this one", declared[i]);
    else
      mlirSymbolTableErase(symbols, old);
  }
  mlirSymbolTableDestroy(symbols);
  if (clash)
    return false;
  long long alignment = bytes >= HugePageBytes ? HugePageBytes : CacheLineBytes;
  Text text = {0};
  textFormat(&text, BORROW "%s", alignment, (long long)bytes,
             (long long)(bytes - (bytes % HugePageBytes)), slots);
  return appendParsed(module, &text);
}
