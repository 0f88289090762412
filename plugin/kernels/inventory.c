#include "plugin/kernels/inventory.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include <jansson.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { InventoryVersion = 1 };

// In estimates, for a size or a trip count that is known only at run time.
enum { AssumedSize = 64 };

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

// The op's name in the model, or else that of a loop around it. Null if none is named in UTF-8.
static json_t *layerOf(Arena *arena, MlirOperation op) {
  for (; !mlirOperationIsNull(op) && !opIs(op, "func.func"); op = parentOf(op)) {
    MlirLocation location = mlirOperationGetLocation(op);
    while (mlirLocationIsAFused(location) && mlirLocationFusedGetNumLocations(location) > 0) {
      MlirLocation *parts =
          ARENA_NEW(arena, MlirLocation, mlirLocationFusedGetNumLocations(location));
      mlirLocationFusedGetLocations(location, parts);
      location = parts[0];
    }
    if (mlirLocationIsAName(location))
      return json_string(mlirIdentifierStr(mlirLocationNameGetName(location)).data);
  }
  return NULL;
}

static json_int_t capped(double estimate) {
  return estimate < 0x1p62 ? (json_int_t)estimate : INT64_C(1) << 62;
}

// The product of the sizes from axis `first` up to, but without, axis `end`.
static double sizeOfAxes(MlirValue value, intptr_t first, intptr_t end) {
  MlirType type = mlirValueGetType(value);
  double size = 1;
  if (!mlirTypeIsARankedTensor(type))
    return size;
  for (intptr_t axis = first; axis < end && axis < mlirShapedTypeGetRank(type); axis++)
    size *= mlirShapedTypeIsDynamicDim(type, axis) ? AssumedSize
                                                   : (double)mlirShapedTypeGetDimSize(type, axis);
  return size;
}

static double sizeOf(MlirValue value) { return sizeOfAxes(value, 0, INTPTR_MAX); }

static bool isConstantInteger(MlirOperation op) {
  return opIs(op, "arith.constant") && mlirAttributeIsAInteger(opAttribute(op, "value"));
}

// For a loop's bound that is a constant, or a tensor's size.
static bool estimateBound(MlirValue bound, double *number) {
  MlirOperation op = definingOp(bound);
  op = opIs(op, "arith.index_cast") ? opProducer(op, 0) : op;
  if (opIs(op, "tensor.dim") && isConstantInteger(opProducer(op, 1))) {
    int64_t axis = opInteger(opProducer(op, 1), "value");
    *number = axis >= 0 && axis < INT32_MAX ? sizeOfAxes(opOperand(op, 0), axis, axis + 1) : 0;
    return true;
  }
  if (isConstantInteger(op))
    *number = (double)opInteger(op, "value");
  return isConstantInteger(op);
}

static bool isLinalg(MlirOperation op) { return strncmp(opName(op), "linalg.", 7) == 0; }

// How often an op runs its regions. Negative if that is computed at run time.
static double tripsOf(MlirOperation op) {
  if (opIs(op, "scf.while") || opIs(op, "tosa.while_loop"))
    return -1;
  if ((opIs(op, "tensor.generate") || isLinalg(op)) && mlirOperationGetNumResults(op) > 0)
    return sizeOf(opResult(op));
  if (!opIs(op, "scf.for"))
    return 1;
  double low = 0, high = 0, step = 0;
  if (!estimateBound(opOperand(op, 0), &low) || !estimateBound(opOperand(op, 1), &high) ||
      !estimateBound(opOperand(op, 2), &step) || step <= 0)
    return -1;
  return high > low ? (high - low + step - 1) / step : 0;
}

// Nested loops with computed bounds tend to split one range, as a sort's do, so they count as one.
static json_int_t runsOf(MlirOperation op) {
  json_int_t runs = 1, computed = 1;
  for (MlirOperation up = parentOf(op); !mlirOperationIsNull(up); up = parentOf(up)) {
    double trips = tripsOf(up);
    if (trips < 0)
      computed = AssumedSize;
    else
      runs = capped((double)runs * (double)capped(trips));
  }
  return capped((double)runs * (double)computed);
}

// The fields that kernels, scalar ops and calls share.
static json_t *describePlace(Arena *arena, MlirOperation op) {
  return json_pack("{soso?sI}", "location", locationOf(op), "layer", layerOf(arena, op), "runs",
                   runsOf(op));
}

static json_t *describeKernel(Arena *arena, MlirOperation kernel) {
  MlirAttribute fields = opAttribute(kernel, KERNEL_ATTRIBUTE);
  json_t *entry = describePlace(arena, kernel);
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

// The multiply-adds or elements that go into each element of the result.
static double depthOfOp(MlirOperation op) {
  int64_t window[2] = {1, 1};
  if (opIs(op, "tosa.matmul") || opIs(op, "linalg.batch_matmul"))
    return sizeOfAxes(opOperand(op, 0), 2, 3);
  if (opIs(op, "linalg.matmul"))
    return sizeOfAxes(opOperand(op, 0), 1, 2);
  if (opIs(op, "tosa.conv2d") || opIs(op, "tosa.conv3d") || opIs(op, "tosa.transpose_conv2d"))
    return sizeOfAxes(opOperand(op, 1), 1, INTPTR_MAX);
  if (opIs(op, "tosa.depthwise_conv2d"))
    return sizeOfAxes(opOperand(op, 1), 0, 2);
  if (opIs(op, "tosa.fft2d") || opIs(op, "tosa.rfft2d")) // stock sums the transform's definition
    return (opIs(op, "tosa.fft2d") ? 4 : 2) * sizeOfAxes(opOperand(op, 0), 1, 3);
  if (opIs(op, "tosa.avg_pool2d") || opIs(op, "tosa.max_pool2d"))
    opIntegers(op, "kernel", window, COUNT_OF(window));
  return (double)window[0] * (double)window[1];
}

// The multiply-adds or elements of one run on scalar loops. Zero for an op that needs none.
static double scalarWork(MlirOperation op) {
  static const char *const costless[] = {"tosa.reshape", "tosa.identity", "tosa.variable_read",
                                         "tosa.cond_if", "tosa.while_loop"};
  if (opIs(op, "tensor.extract") || opIs(op, "tensor.insert"))
    return 1;
  if (!(leftToStock(op) || isLinalg(op) || opIs(op, "tensor.generate")) ||
      isOneOf(op, costless, COUNT_OF(costless)) || mlirOperationGetNumResults(op) == 0 ||
      !mlirTypeIsARankedTensor(opResultType(op)))
    return 0;
  bool reduces = strstr(opName(op), "reduce") || opIs(op, "tosa.argmax");
  return reduces && opOperandCount(op) > 0 ? sizeOf(opOperand(op, 0))
                                           : sizeOf(opResult(op)) * depthOfOp(op);
}

static json_t *describeScalarOp(Arena *arena, MlirOperation op) {
  json_t *entry = describePlace(arena, op);
  json_object_set_new(entry, "op", json_string(opName(op)));
  json_object_set_new(entry, "work", json_integer(capped(scalarWork(op))));
  return entry;
}

static json_t *describeCall(Arena *arena, MlirOperation call) {
  json_t *entry = describePlace(arena, call);
  json_t *name = json_string(mlirFlatSymbolRefAttrGetValue(opAttribute(call, "callee")).data);
  json_object_set_new(entry, "callee", name ? name : json_null());
  return entry;
}

void recordKernels(Arena *arena, Inventory *inventory, MlirOperation function) {
  OpList ops = collectOps(arena, function, NULL);
  json_t *kernels = json_array(), *stock = json_array(), *scalar = json_array();
  json_t *calls = json_array();
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (hasAttribute(op, KERNEL_ATTRIBUTE))
      json_array_append_new(kernels, describeKernel(arena, op));
    else if (leftToStock(op))
      json_array_append_new(stock, json_string(opName(op)));
    else if (opIs(op, "func.call"))
      json_array_append_new(calls, describeCall(arena, op));
    if (scalarWork(op) > 0)
      json_array_append_new(scalar, describeScalarOp(arena, op));
  }
  const char *name = symbolName(function).data;
  json_t *entry =
      json_pack("{so?sbsosososo}", "name", json_string(name), "public", isPublic(function),
                "kernels", kernels, "stock_ops", stock, "scalar_ops", scalar, "calls", calls);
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
