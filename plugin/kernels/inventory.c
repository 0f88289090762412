#include "plugin/kernels/inventory.h"

#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include <jansson.h>
#include <mlir-c/BuiltinAttributes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { InventoryVersion = 1 };

struct Inventory {
  pthread_mutex_t lock;
  json_t *functions; // by name
  json_int_t sourceBytes, storedBytes;
};

void *createInventory(void) {
  Inventory *inventory = malloc(sizeof *inventory);
  if (inventory)
    *inventory = (Inventory){.lock = PTHREAD_MUTEX_INITIALIZER, .functions = json_object()};
  return inventory;
}

void destroyInventory(void *inventory) {
  if (inventory)
    json_decref(((Inventory *)inventory)->functions);
  free(inventory);
}

// Printing escapes whatever is not ASCII, so the text is always valid in JSON.
static json_t *locationOf(MlirOperation op) {
  Text text = {0};
  mlirLocationPrint(mlirOperationGetLocation(op), textAppendCallback, &text);
  json_t *string = json_string(textString(&text));
  textFree(&text);
  return string;
}

static json_t *describeKernel(MlirOperation kernel) {
  MlirAttribute fields = opAttribute(kernel, KERNEL_ATTRIBUTE);
  json_t *entry = json_pack("{so}", "location", locationOf(kernel));
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(fields); i++) {
    MlirNamedAttribute field = mlirDictionaryAttrGetElement(fields, i);
    json_object_set_new(entry, mlirIdentifierStr(field.name).data,
                        mlirAttributeIsAString(field.attribute)
                            ? json_string(mlirStringAttrGetValue(field.attribute).data)
                            : json_integer(mlirIntegerAttrGetValueInt(field.attribute)));
  }
  return entry;
}

static bool leftToStock(MlirOperation op) {
  return isUpstreamElementwise(op) ||
         (isTosa(op) && strncmp(opName(op), "tosa.const", 10) != 0 && !opIs(op, "tosa.yield"));
}

void recordKernels(Arena *arena, Inventory *inventory, MlirOperation function) {
  OpList ops = collectOps(arena, function, NULL);
  json_t *kernels = json_array(), *stock = json_array();
  for (int i = 0; i < ops.count; i++) {
    if (hasAttribute(ops.items[i], KERNEL_ATTRIBUTE))
      json_array_append_new(kernels, describeKernel(ops.items[i]));
    else if (leftToStock(ops.items[i]))
      json_array_append_new(stock, json_string(opName(ops.items[i])));
  }
  const char *name = symbolName(function).data;
  json_t *entry =
      json_pack("{so?soso}", "name", json_string(name), "kernels", kernels, "stock_ops", stock);
  pthread_mutex_lock(&inventory->lock);
  json_object_set_new_nocheck(inventory->functions, name, entry);
  pthread_mutex_unlock(&inventory->lock);
}

void recordMemory(Inventory *inventory, MlirOperation function, MemoryUse use) {
  json_t *entry = json_object_get(inventory->functions, symbolName(function).data);
  json_object_set_new(entry, "arena_bytes", json_integer(use.workspaceBytes));
  json_object_set_new(entry, "peak_live_bytes", json_integer(use.peakLiveBytes));
}

void recordWeights(Inventory *inventory, int64_t source, int64_t stored) {
  pthread_mutex_lock(&inventory->lock);
  inventory->sourceBytes += source;
  inventory->storedBytes += stored;
  pthread_mutex_unlock(&inventory->lock);
}

bool writeInventory(Inventory *inventory, MlirLocation location, const char *path) {
  pthread_mutex_lock(&inventory->lock);
  json_t *functions = json_array();
  for (void *at = json_object_iter(inventory->functions); at;
       at = json_object_iter_next(inventory->functions, at))
    json_array_append(functions, json_object_iter_value(at));
  json_t *document = json_pack("{sssisos{sIsI}}", "format", "tensormorph-kernels", "version",
                               InventoryVersion, "functions", functions, "weights", "source_bytes",
                               inventory->sourceBytes, "stored_bytes", inventory->storedBytes);
  bool written = document && json_dump_file(document, path, JSON_INDENT(1)) == 0;
  json_decref(document);
  pthread_mutex_unlock(&inventory->lock);
  return written || failToWrite(location, "kernel-report", path);
}
