#include "plugin/kernels/llvm/globals.h"

#include "plugin/ir/constant.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/target/target.h"
#include "plugin/support/numbers.h"
#include <ctype.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <stdio.h>
#include <string.h>

// Bufferization names its constants so, with their type.
static const char prefix[] = "__constant_";

static bool readBytes(MlirOperation global, MlirStringRef *bytes) {
  Constant constant;
  MlirAttribute value = opAttribute(global, "value");
  if (strncmp(symbolName(global).data, prefix, strlen(prefix)) != 0 || mlirAttributeIsNull(value) ||
      !hasAttribute(global, "constant") || !constantOfAttribute(value, &constant) ||
      constant.splat || constant.bitPacked)
    return false;
  *bytes =
      mlirStringRefCreate(constant.data, constant.count * elementBytes(constant.tensor.element));
  return true;
}

static void retypeAsBytes(MlirOperation global, size_t size) {
  MlirType byte = mlirIntegerTypeGet(mlirOperationGetContext(global), 8);
  setAttribute(global, "global_type", mlirTypeAttrGet(mlirLLVMArrayTypeGet(byte, (unsigned)size)));
}

static void embed(MlirOperation global, MlirStringRef bytes) {
  setAttribute(global, "value", mlirStringAttrGet(mlirOperationGetContext(global), bytes));
  retypeAsBytes(global, bytes.length);
}

static void declareExternal(MlirOperation global, size_t size) {
  mlirOperationRemoveAttributeByName(global, stringRef("value"));
  retypeAsBytes(global, size);
  setParsedAttribute(global, "linkage", "#llvm.linkage<external>");
  setParsedAttribute(global, "visibility_", "1 : i64"); // hidden
}

static void includeFile(Text *assembly, const char *path) {
  textFormat(assembly, ".pushsection .rodata\n.balign %d\n.Ltensormorph.weights:\n.incbin \"",
             CacheLineBytes);
  for (const unsigned char *c = (const unsigned char *)path; *c; c++)
    textFormat(assembly, isalnum(*c) || *c == '/' ? "%c" : "\\%03o", *c);
  textFormat(assembly, "\"\n.popsection\n");
}

static bool writeConstants(const OpList *globals, FILE *file, Text *assembly) {
  static const char padding[CacheLineBytes] = {0};
  int64_t offset = 0;
  for (int i = 0; i < globals->count; i++) {
    MlirOperation global = globals->items[i];
    MlirStringRef bytes;
    if (!readBytes(global, &bytes))
      continue;
    size_t gap = roundUp((int64_t)bytes.length, CacheLineBytes) - bytes.length;
    if (fwrite(bytes.data, 1, bytes.length, file) != bytes.length ||
        fwrite(padding, 1, gap, file) != gap)
      return false;
    textFormat(assembly, ".set %s, .Ltensormorph.weights + %lld\n", symbolName(global).data,
               (long long)offset);
    offset += (int64_t)(bytes.length + gap);
    declareExternal(global, bytes.length);
  }
  return true;
}

static bool moveToFile(MlirOperation module, const OpList *globals, const char *path) {
  Text assembly = {0};
  includeFile(&assembly, path);
  FILE *file = fopen(path, "wb");
  bool written = file && writeConstants(globals, file, &assembly) && !assembly.failed;
  if (file && fclose(file) != 0)
    written = false;
  MlirContext context = mlirOperationGetContext(module);
  MlirAttribute text = mlirStringAttrGet(context, stringRef(textString(&assembly)));
  setAttribute(module, "llvm.module_asm", mlirArrayAttrGet(context, 1, &text));
  textFree(&assembly);
  return written || failToWrite(mlirOperationGetLocation(module), "weights-file", path);
}

bool flattenConstants(Arena *arena, MlirOperation module, const char *path) {
  OpList globals = collectOps(arena, module, "llvm.mlir.global");
  if (*path)
    return moveToFile(module, &globals, path);
  for (int i = 0; i < globals.count; i++) {
    MlirStringRef bytes;
    if (readBytes(globals.items[i], &bytes))
      embed(globals.items[i], bytes);
  }
  return true;
}
