#include "plugin/kernels/llvm/globals.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/limits.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include "plugin/kernels/llvm/weights_file.h"
#include "plugin/kernels/target/target.h"
#include <ctype.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

#define WEIGHTS_SYMBOL "tensormorph.weights"
#define PLACES_SYMBOL "tensormorph.places"

enum { SmallSplatBytes = 64 << 10, MostNearWeightBytes = 1 << 30 };

// Bufferization names its constants so, with their type.
static bool isBufferizedConstant(MlirOperation global) {
  static const char prefix[] = "__constant_";
  return strncmp(symbolName(global).data, prefix, strlen(prefix)) == 0 &&
         hasAttribute(global, "constant");
}

static MlirOperation globalOf(MlirSymbolTable symbols, MlirOperation user, const char *reference) {
  return mlirSymbolTableLookup(symbols,
                               mlirFlatSymbolRefAttrGetValue(opAttribute(user, reference)));
}

static bool isLargeSplat(MlirOperation global) {
  if (!opIs(global, "memref.global") || !isBufferizedConstant(global) ||
      !hasAttribute(global, "initial_value"))
    return false;
  MlirAttribute value = opAttribute(global, "initial_value");
  return mlirAttributeIsADenseElements(value) && mlirDenseElementsAttrIsSplat(value) &&
         bytesOfType(mlirAttributeGetType(value)) > SmallSplatBytes;
}

static void replaceByFill(MlirOperation read, MlirAttribute splat) {
  Builder at = builderBefore(read);
  Attribute value = {"value", mlirDenseElementsAttrGetSplatValue(splat)};
  Attribute segments = {"operandSegmentSizes",
                        mlirDenseI32ArrayGet(at.context, 2, (int32_t[]){0, 0})};
  MlirType element = mlirShapedTypeGetElementType(opResultType(read));
  MlirValue scalar = opResult(buildOp(&at, "arith.constant", element, NULL, 0, &value, 1));
  MlirValue buffer =
      opResult(buildOp(&at, "memref.alloc", opResultType(read), NULL, 0, &segments, 1));
  buildAssignment(&at, "linalg.fill", scalar, buffer);
  mlirValueReplaceAllUsesOfWith(opResult(read), buffer);
  mlirOperationDestroy(read);
}

void fillLargeSplats(Arena *arena, MlirOperation module) {
  OpList reads = collectOps(arena, module, "memref.get_global");
  OpList globals = collectOps(arena, module, "memref.global");
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  for (int i = 0; i < reads.count; i++) {
    MlirOperation global = globalOf(symbols, reads.items[i], "name");
    if (isLargeSplat(global))
      replaceByFill(reads.items[i], opAttribute(global, "initial_value"));
  }
  for (int i = 0; i < globals.count; i++)
    if (mlirOperationEqual(parentOf(globals.items[i]), module) && isLargeSplat(globals.items[i]))
      mlirSymbolTableErase(symbols, globals.items[i]);
  mlirSymbolTableDestroy(symbols);
}

// False also for elements that memory holds otherwise than the attribute does, such as i48.
static bool readValue(MlirOperation global, const char *name, Constant *constant) {
  if (!hasAttribute(global, name) ||
      !storedConstantOfAttribute(opAttribute(global, name), constant))
    return false;
  return constant->tensor.element != ElementOther || mlirTypeIsAF64(constant->tensor.elementType);
}

// A small splat stays where LLVM can see it.
static bool readWeight(MlirOperation global, const char *name, Constant *constant) {
  return isBufferizedConstant(global) && readValue(global, name, constant) && !constant->splat;
}

bool checkStaticData(Arena *arena, MlirOperation module, bool hasWeightsFile) {
  OpList globals = collectOps(arena, module, "memref.global");
  double bytes = 0;
  for (int i = 0; i < globals.count; i++) {
    MlirOperation global = globals.items[i];
    Constant constant;
    bool isWeight = readWeight(global, "initial_value", &constant);
    if (!isWeight || !hasWeightsFile)
      bytes += bytesOfType(mlirTypeAttrGetValue(opAttribute(global, "type")));
    if (bytes > MostStaticBytes)
      return fail(mlirOperationGetLocation(global),
                  "the variables and embedded constants are past the limit of 2 GB%s",
                  isWeight ? ": give a weights-file" : "");
  }
  return true;
}

static MlirStringRef bytesOf(Arena *arena, const Constant *constant) {
  size_t width = (size_t)storedBytes(&constant->tensor), size = constant->count * width;
  if (!constant->splat && !constant->bitPacked)
    return mlirStringRefCreate(constant->data, size);
  char *bytes = arenaUninitialized(arena, size, 1);
  for (int64_t i = 0; i < constant->count; i++) {
    if (constant->bitPacked)
      bytes[i] = (char)constantInteger(constant, i);
    else
      memcpy(bytes + (i * width), constant->data, width);
  }
  return mlirStringRefCreate(bytes, size);
}

static void embed(MlirOperation global, MlirStringRef bytes) {
  Routines r = routinesOf(parentOf(global));
  setAttribute(global, "value", mlirStringAttrGet(r.at.context, bytes));
  setAttribute(global, "global_type",
               mlirTypeAttrGet(mlirLLVMArrayTypeGet(r.i8, (unsigned)bytes.length)));
  if (!hasAttribute(global, "alignment"))
    setAttribute(global, "alignment", mlirIntegerAttrGet(r.i64, CacheLineBytes));
}

// Zeros take no room in LLVM or in the library.
static void embedIfVariable(Arena *arena, MlirOperation global) {
  static const char zero[sizeof(int64_t)] = {0};
  Constant constant;
  if (hasAttribute(global, "constant") || !readValue(global, "value", &constant) ||
      constant.count * storedBytes(&constant.tensor) <= SmallSplatBytes ||
      (constant.splat && memcmp(constant.data, zero, (size_t)storedBytes(&constant.tensor)) == 0))
    return;
  embed(global, bytesOf(arena, &constant));
}

// Linkers for x86-64 put .lrodata behind all that the code reaches with 32-bit offsets.
static bool includeFile(MlirOperation module, const char *path, int64_t size) {
  Text assembly = {0};
  textFormat(&assembly, ".pushsection %s\n.balign %d\n" WEIGHTS_SYMBOL ":\n.incbin \"",
             size > MostNearWeightBytes ? ".lrodata,\"a\"" : ".rodata", CacheLineBytes);
  for (const unsigned char *c = (const unsigned char *)path; *c; c++)
    textFormat(&assembly, isalnum(*c) || *c == '/' ? "%c" : "\\%03o", *c);
  textFormat(&assembly, "\"\n.popsection\n");
  MlirContext context = mlirOperationGetContext(module);
  MlirAttribute text = mlirStringAttrGet(context, stringRef(textString(&assembly)));
  setAttribute(module, "llvm.module_asm", mlirArrayAttrGet(context, 1, &text));
  bool complete = !assembly.failed;
  textFree(&assembly);
  return complete || fail(mlirOperationGetLocation(module), "out of memory");
}

// One symbol and 64-bit offsets, since a symbol for each would be out of reach past 2 GB.
static MlirValue addressOfWeight(const Routines *r, const Weight *weight) {
  MlirValue offset = llvmInteger(r, r->i64, weight->offset);
  return llvmElement(r, llvmAddressOf(r, WEIGHTS_SYMBOL), r->i8, offset);
}

static MlirValue addressFromTable(const Routines *r, int position) {
  MlirValue index = llvmInteger(r, r->i64, position);
  return llvmLoad(r, llvmElement(r, llvmAddressOf(r, PLACES_SYMBOL), r->pointer, index),
                  r->pointer);
}

static void replaceGlobals(Arena *arena, MlirOperation module, const OpList *globals,
                           const Weight *weights, bool byTable) {
  PointerMap positions = {0};
  for (int i = 0; i < globals->count; i++) {
    pointerMapSet(arena, &positions, symbolName(globals->items[i]).data, i);
    mlirOperationDestroy(globals->items[i]);
  }
  Routines r = routinesOf(module);
  MlirOperation start =
      beginGlobal(&r, byTable ? PLACES_SYMBOL : WEIGHTS_SYMBOL, MlirLLVMLinkageExternal,
                  mlirLLVMArrayTypeGet(r.i8, 0), mlirAttributeGetNull());
  setAttribute(start, "constant", mlirUnitAttrGet(r.at.context));
  setAttribute(start, "alignment", mlirIntegerAttrGet(r.i64, CacheLineBytes));
  hideSymbol(start);
  OpList uses = collectOps(arena, module, "llvm.mlir.addressof");
  for (int i = 0; i < uses.count; i++) {
    MlirStringRef name = mlirFlatSymbolRefAttrGetValue(opAttribute(uses.items[i], "global_name"));
    int position = pointerMapGet(&positions, name.data);
    if (position < 0)
      continue;
    r.at = builderBefore(uses.items[i]);
    mlirValueReplaceAllUsesOfWith(opResult(uses.items[i]),
                                  byTable ? addressFromTable(&r, position)
                                          : addressOfWeight(&r, &weights[position]));
    mlirOperationDestroy(uses.items[i]);
  }
}

bool flattenConstants(Arena *arena, MlirOperation module, const WeightFiles *files,
                      int64_t *stored) {
  const char *path = files->weightsPath;
  OpList globals = collectOps(arena, module, "llvm.mlir.global"), constants = {0};
  Weight *weights = ARENA_NEW(arena, Weight, globals.count);
  for (int i = 0; i < globals.count; i++) {
    Constant constant;
    if (!readWeight(globals.items[i], "value", &constant)) {
      embedIfVariable(arena, globals.items[i]);
      continue;
    }
    MlirStringRef bytes = bytesOf(arena, &constant);
    if (*path) {
      weights[constants.count] = (Weight){.data = bytes.data, .size = bytes.length};
      LIST_PUSH(arena, constants, globals.items[i]);
    } else {
      embed(globals.items[i], bytes);
      *stored += (int64_t)bytes.length;
    }
  }
  if (!*path)
    return true;
  *stored = writeWeights(arena, weights, constants.count, path);
  if (*stored < 0)
    return failToWrite(mlirOperationGetLocation(module), "weights-file", path);
  if (files->deferrals && !writeForms(weights, constants.count, files->deferrals, files->formsPath))
    return failToWrite(mlirOperationGetLocation(module), "forms-file", files->formsPath);
  replaceGlobals(arena, module, &constants, weights, files->deferrals);
  return files->linked || files->deferrals || includeFile(module, path, *stored);
}
