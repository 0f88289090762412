#include "plugin/kernels/llvm/names.h"

#include "plugin/kernels/llvm/function.h"
#include <dlfcn.h>
#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

static bool isTaken(const char *name) {
  // C keeps two underscores for its run time. The others are OpenMP's and our own.
  static const char *const prefixes[] = {"__", "omp_", "llvm.", "tensormorph.", "tensormorph_"};
  for (int i = 0; i < COUNT_OF(prefixes); i++)
    if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
      return true;
  void *libm = dlopen("libm.so.6", RTLD_LAZY); // the search covers libc, on which libm depends
  if (!libm)
    return false;
  bool found = dlsym(libm, name) != NULL;
  dlclose(libm);
  return found;
}

// The symbol table adds a number if the new name is in use.
static void renameFunction(MlirOperation function) {
  MlirOperation module = parentOf(function);
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  MlirOperation copy = mlirOperationClone(function);
  setParsedAttribute(copy, "sym_name", "\"model.function\"");
  MlirStringRef unique = mlirStringAttrGetValue(mlirSymbolTableInsert(symbols, copy));
  (void)mlirSymbolTableReplaceAllSymbolUses(symbolName(function), unique, module);
  mlirSymbolTableErase(symbols, function);
  mlirSymbolTableDestroy(symbols);
}

bool avoidLibraryNames(Arena *arena, MlirOperation module) {
  OpList functions = collectOps(arena, module, "func.func");
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = functions.items[i];
    const char *name = symbolName(function).data;
    if (mlirBlockIsNull(bodyOf(function)) || !isTaken(name))
      continue;
    if (isPublic(function))
      return fail(mlirOperationGetLocation(function),
                  "the name '%s' belongs to the C library or the run time, and this function "
                  "would take its place: rename it",
                  name);
    renameFunction(function);
  }
  return true;
}
