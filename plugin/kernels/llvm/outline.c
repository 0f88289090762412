#include "plugin/kernels/llvm/outline.h"

#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <stdio.h>

static bool definedWithin(MlirValue value, MlirOperation kernel) {
  MlirOperation op = mlirValueIsAOpResult(value)
                         ? definingOp(value)
                         : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  while (!mlirOperationIsNull(op) && !mlirOperationEqual(op, kernel))
    op = parentOf(op);
  return !mlirOperationIsNull(op);
}

// Turns the outside values that the kernel uses into arguments of its block, and returns them.
static ValueList isolate(Arena *arena, MlirOperation kernel) {
  OpList ops = collectOps(arena, kernel, NULL);
  ValueList captured = {0};
  PointerMap positions = {0};
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    for (intptr_t k = 0; k < mlirOperationGetNumOperands(op); k++) {
      MlirValue value = mlirOperationGetOperand(op, k);
      if (definedWithin(value, kernel))
        continue;
      if (pointerMapGet(&positions, value.ptr) < 0) {
        mlirBlockAddArgument(bodyOf(kernel), mlirValueGetType(value),
                             mlirOperationGetLocation(kernel));
        pointerMapSet(arena, &positions, value.ptr, captured.count);
        LIST_PUSH(arena, captured, value);
      }
      mlirOperationSetOperand(
          op, k, mlirBlockGetArgument(bodyOf(kernel), pointerMapGet(&positions, value.ptr)));
    }
  }
  return captured;
}

// A kernel never writes an element that it also reaches through another pointer.
static void markUnaliased(Arena *arena, MlirOperation function) {
  MlirContext context = mlirOperationGetContext(function);
  intptr_t count = mlirBlockGetNumArguments(bodyOf(function));
  MlirAttribute *attributes = ARENA_NEW(arena, MlirAttribute, count);
  for (intptr_t i = 0; i < count; i++) {
    MlirType type = mlirValueGetType(mlirBlockGetArgument(bodyOf(function), i));
    bool pointer = mlirTypeEqual(type, mlirLLVMPointerTypeGet(context, 0));
    attributes[i] = mlirAttributeParseGet(context, stringRef(pointer ? "{llvm.noalias}" : "{}"));
  }
  setAttribute(function, "arg_attrs", mlirArrayAttrGet(context, count, attributes));
}

static MlirOperation moveToFunction(Arena *arena, MlirOperation kernel, MlirOperation shelf) {
  Builder at = builderBefore(mlirBlockGetTerminator(bodyOf(kernel)));
  buildOp(&at, "func.return", (MlirType){NULL}, NULL, 0, NULL, 0);
  mlirOperationDestroy(at.before);
  at.block = bodyOf(shelf);
  at.before = (MlirOperation){NULL};
  MlirOperation function = buildRegionOp(&at, "func.func", NULL, 0, (MlirBlock){NULL});
  mlirRegionTakeBody(mlirOperationGetRegion(function, 0), mlirOperationGetRegion(kernel, 0));
  retypeFunction(arena, function, NULL, 0);
  setParsedAttribute(function, "sym_visibility", "\"private\"");
  setParsedAttribute(function, "sym_name", "\"\"");
  MlirOperation head = mlirBlockGetFirstOperation(bodyOf(function));
  if (hasAttribute(head, SHARED_ATTRIBUTE)) {
    setAttribute(function, SHARED_ATTRIBUTE, opAttribute(head, SHARED_ATTRIBUTE));
    mlirOperationDestroy(head);
  }
  return function;
}

// Equal code prints alike, and the context gives equal strings one address.
static const void *fingerprint(MlirOperation function) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsPrintGenericOpForm(flags);
  mlirOpPrintingFlagsUseLocalScope(flags);
  Text text = {0};
  mlirOperationPrintWithFlags(function, flags, textAppendCallback, &text);
  mlirOpPrintingFlagsDestroy(flags);
  const void *key =
      text.failed ? function.ptr
                  : mlirIdentifierGet(mlirOperationGetContext(function), stringRef(text.data)).ptr;
  textFree(&text);
  return key;
}

static void declare(MlirOperation module, MlirOperation function) {
  Builder end = builderBefore(function);
  end.block = bodyOf(module);
  end.before = (MlirOperation){NULL};
  MlirOperation declaration = buildRegionOp(&end, "func.func", NULL, 0, (MlirBlock){NULL});
  static const char *const copied[] = {"sym_name", "sym_visibility", "function_type"};
  for (int i = 0; i < COUNT_OF(copied); i++)
    setAttribute(declaration, copied[i], opAttribute(function, copied[i]));
}

void outlineKernels(Arena *arena, MlirOperation module, MlirOperation shelf) {
  MlirContext context = mlirOperationGetContext(module);
  OpList regions = collectOps(arena, module, "scf.execute_region");
  MlirOperation *distinct = ARENA_NEW(arena, MlirOperation, regions.count);
  int count = 0;
  PointerMap positions = {0};
  for (int i = 0; i < regions.count; i++) {
    MlirOperation kernel = regions.items[i];
    if (!hasAttribute(kernel, KERNEL_ATTRIBUTE))
      continue;
    ValueList captured = isolate(arena, kernel);
    MlirOperation function = moveToFunction(arena, kernel, shelf);
    const void *key = fingerprint(function);
    if (pointerMapGet(&positions, key) >= 0) {
      mlirOperationDestroy(function);
      function = distinct[pointerMapGet(&positions, key)];
    } else {
      char name[48];
      snprintf(name, sizeof name, KERNEL_PREFIX "%d", count);
      setAttribute(function, "sym_name", mlirStringAttrGet(context, stringRef(name)));
      markUnaliased(arena, function);
      declare(module, function);
      pointerMapSet(arena, &positions, key, count);
      distinct[count++] = function;
    }
    Attribute attributes[] = {{"callee", mlirFlatSymbolRefAttrGet(context, symbolName(function))},
                              {KERNEL_ATTRIBUTE, opAttribute(kernel, KERNEL_ATTRIBUTE)}};
    Builder at = builderBefore(kernel);
    buildOp(&at, "func.call", (MlirType){NULL}, captured.items, captured.count, attributes, 2);
    mlirOperationDestroy(kernel);
  }
}

void restoreKernels(MlirOperation module, MlirOperation shelf) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  for (MlirOperation function = mlirBlockGetFirstOperation(bodyOf(shelf));
       !mlirOperationIsNull(function); function = mlirOperationGetNextInBlock(function))
    mlirSymbolTableErase(symbols, mlirSymbolTableLookup(symbols, symbolName(function)));
  mlirSymbolTableDestroy(symbols);
  moveContents(shelf, module);
}
