// tensormorph-load-weights: maps constants from a file of raw bytes, so that a front end need not
// print its weights. A tosa.const says with an attribute where its elements start, or a table says
// where a resource's do.
// tensormorph-weights-to-resources: holds large dense constants as resources, which bytecode maps.
#include "plugin/driver/passes.h"

#include "plugin/driver/guarded.h"
#include "plugin/host/bridges.h"
#include "plugin/ir/resources.h"
#include "plugin/rewriting/rewriter.h"
#include "plugin/support/pages.h"
#include <assert.h>
#include <jansson.h>
#include <mlir-c/BuiltinAttributes.h>
#include <stdio.h>

#define OFFSET_ATTRIBUTE "tensormorph.offset"

static const OptionSpec fileOption = {"file", OptionText, "", "path of the constants' bytes"};
static const OptionSpec resourcesOption = {
    "resources", OptionText, "", "path of a JSON object with [offset, size] for resource keys"};

typedef struct {
  Arena *arena;
  MappedFile *file;
  PointerMap positions; // by address in the file
  LIST_OF(MlirAttribute) blobs;
} Loader;

static void releaseBlob(void *file, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  if (file)
    releaseFile(file);
}

// A resource on bytes of the file, or without one, on bytes that the context owns.
static MlirAttribute blobOn(Loader *loader, const Constant *constant) {
  MlirType type = typeOfTensor(&constant->tensor);
  size_t size = (size_t)constantBytes(constant), known = 0;
  int position = pointerMapGet(&loader->positions, constant->data);
  assert(position < loader->blobs.count);
  if (position >= 0 && hostResourceBytes(loader->blobs.items[position], &known) && known == size)
    return hostRetypeResource(loader->blobs.items[position], type);
  char name[32];
  snprintf(name, sizeof name, "weights_%d", loader->blobs.count);
  MlirAttribute blob = mlirUnmanagedDenseResourceElementsAttrGet(
      type, stringRef(name), (void *)constant->data, size,
      loader->file ? ArenaAlignment : sizeof(int64_t), false, releaseBlob,
      loader->file ? holdFile(loader->file) : NULL);
  pointerMapSet(loader->arena, &loader->positions, constant->data, loader->blobs.count);
  LIST_PUSH(loader->arena, loader->blobs, blob);
  return blob;
}

static bool holds(const MappedFile *file, int64_t offset, double size) {
  return offset >= 0 && size >= 0 && (double)offset + size <= (double)file->size;
}

static bool loadConstant(Loader *loader, MlirOperation op) {
  Tensor tensor;
  if (!mlirAttributeIsAInteger(opAttribute(op, OFFSET_ATTRIBUTE)) ||
      !tensorOf(opResult(op), &tensor) || elementCount(&tensor.shape) <= 0 || !storedBytes(&tensor))
    return fail(mlirOperationGetLocation(op), "a constant of this type or offset cannot be loaded");
  int64_t offset = opInteger(op, OFFSET_ATTRIBUTE), count = elementCount(&tensor.shape);
  if (!holds(loader->file, offset, (double)count * storedBytes(&tensor)))
    return fail(mlirOperationGetLocation(op), "file: this constant lies outside the file");
  Constant constant = {.tensor = tensor, .count = count, .data = loader->file->bytes + offset};
  constant.splat = constantIsUniform(&constant);
  bool mapped =
      offset % ArenaAlignment == 0 && belongsInBlob(&tensor, (size_t)constantBytes(&constant));
  mlirOperationSetInherentAttributeByName(op, stringRef("values"),
                                          mapped ? blobOn(loader, &constant)
                                                 : denseAttribute(loader->arena, &constant));
  mlirOperationRemoveDiscardableAttributeByName(op, stringRef(OFFSET_ATTRIBUTE));
  return true;
}

static bool fillResource(MappedFile *file, MlirOperation root, const char *key, json_t *place) {
  json_int_t offset = 0, size = 0;
  if (json_unpack(place, "[II!]", &offset, &size) != 0 || !holds(file, offset, (double)size) ||
      offset % ArenaAlignment != 0)
    return fail(mlirOperationGetLocation(root),
                "resources: %s needs an [offset, size] within the file, at a multiple of %d bytes",
                key, ArenaAlignment);
  hostFillResource(mlirOperationGetContext(root), key, file->bytes + offset, (size_t)size,
                   ArenaAlignment, releaseBlob, holdFile(file));
  return true;
}

static bool fillResources(MappedFile *file, MlirOperation root, const char *path) {
  json_error_t error;
  json_t *table = json_load_file(path, 0, &error);
  bool filled = json_is_object(table) || fail(mlirOperationGetLocation(root), "resources: %s",
                                              table ? "expected a JSON object" : error.text);
  for (void *at = json_object_iter(table); at && filled; at = json_object_iter_next(table, at))
    filled = fillResource(file, root, json_object_iter_key(at), json_object_iter_value(at));
  json_decref(table);
  return filled;
}

static bool loadWeights(Arena *arena, PassInstance *pass, MlirOperation root) {
  const char *path = optionText(pass, &fileOption), *table = optionText(pass, &resourcesOption);
  OpList constants = collectOps(arena, root, "tosa.const");
  Loader loader = {.arena = arena, .file = mapFile(path)};
  if (!loader.file)
    return failToRead(mlirOperationGetLocation(root), "file", path);
  bool loaded = !*table || fillResources(loader.file, root, table);
  for (int i = 0; i < constants.count && loaded; i++)
    if (!mlirAttributeIsNull(opAttribute(constants.items[i], OFFSET_ATTRIBUTE)))
      loaded = loadConstant(&loader, constants.items[i]);
  releaseFile(loader.file);
  return loaded;
}

static bool moveToResources(Arena *arena, PassInstance *pass, MlirOperation root) {
  (void)pass;
  OpList ops = collectOps(arena, root, NULL);
  Loader loader = {.arena = arena};
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    MlirAttribute values = constantAttribute(op);
    Constant constant;
    if (!mlirAttributeIsNull(values) && mlirAttributeIsADenseElements(values) &&
        storedConstantOfAttribute(values, &constant) &&
        constantBytes(&constant) > SmallResourceBytes &&
        belongsInBlob(&constant.tensor, (size_t)constantBytes(&constant)))
      mlirOperationSetInherentAttributeByName(op, stringRef(isTosa(op) ? "values" : "value"),
                                              blobOn(&loader, &constant));
  }
  return true;
}

static const PassSpec passes[] = {
    {.name = "tensormorph-load-weights",
     .summary = "Fill constants from a file of raw bytes",
     .options = (const OptionSpec *const[]){&fileOption, &resourcesOption, NULL},
     .run = runWork,
     .data = &(const Work){.run = loadWeights}},
    {.name = "tensormorph-weights-to-resources",
     .summary = "Hold large dense constants as resources",
     .options = (const OptionSpec *const[]){NULL},
     .run = runWork,
     .data = &(const Work){.run = moveToResources}},
};

void registerWeightPasses(void) {
  for (int i = 0; i < COUNT_OF(passes); i++)
    hostRegisterPass(&passes[i]);
}
