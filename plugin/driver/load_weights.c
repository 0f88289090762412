// tensormorph-load-weights: fills constants from a file of raw bytes, so that a front end need not
// print its weights. Each such tosa.const says with an attribute where its elements start.
#include "plugin/driver/passes.h"

#include "plugin/host/passes.h"
#include "plugin/rewriting/rewriter.h"
#include <mlir-c/BuiltinAttributes.h>
#include <stdio.h>

#define OFFSET_ATTRIBUTE "tensormorph.offset"

static const OptionSpec fileOption = {"file", OptionText, "", "path of the constants' bytes"};

static bool loadConstant(Rewriter *rewriter, MlirOperation op, FILE *file) {
  Tensor tensor;
  if (!mlirAttributeIsAInteger(opAttribute(op, OFFSET_ATTRIBUTE)) ||
      !tensorOf(opResult(op), &tensor) || elementCount(&tensor.shape) <= 0 || !storedBytes(&tensor))
    return fail(mlirOperationGetLocation(op), "a constant of this type or offset cannot be loaded");
  Elements elements = elementsCreate(rewriter->scratch, &tensor, false);
  if (fseek(file, opInteger(op, OFFSET_ATTRIBUTE), SEEK_SET) != 0 ||
      fread(elements.data, storedBytes(&tensor), elements.count, file) != (size_t)elements.count)
    return fail(mlirOperationGetLocation(op), "file: this constant lies outside the file");
  mlirOperationSetInherentAttributeByName(op, stringRef("values"),
                                          valuesAttribute(rewriter, opResultType(op), &elements));
  mlirOperationRemoveDiscardableAttributeByName(op, stringRef(OFFSET_ATTRIBUTE));
  arenaClear(rewriter->scratch);
  return true;
}

static bool loadAll(Rewriter *rewriter, MlirOperation root, FILE *file) {
  if (setjmp(*rewriter->lasting->outOfMemory))
    return fail(mlirOperationGetLocation(root), "out of memory while loading weights");
  OpList constants = collectOps(rewriter->lasting, root, "tosa.const");
  for (int i = 0; i < constants.count; i++)
    if (!mlirAttributeIsNull(opAttribute(constants.items[i], OFFSET_ATTRIBUTE)) &&
        !loadConstant(rewriter, constants.items[i], file))
      return false;
  return true;
}

static bool run(const PassSpec *spec, PassInstance *pass, MlirOperation root) {
  (void)spec;
  const char *path = optionText(pass, &fileOption);
  FILE *file = fopen(path, "rb");
  if (!file)
    return failToRead(mlirOperationGetLocation(root), "file", path);
  jmp_buf outOfMemory;
  Arena scratch = {.outOfMemory = &outOfMemory}, lasting = scratch;
  Rewriter rewriter = {.scratch = &scratch, .lasting = &lasting, .blobPrefix = "weights"};
  bool loaded = loadAll(&rewriter, root, file);
  arenaClear(&scratch);
  arenaClear(&lasting);
  fclose(file);
  return loaded;
}

void registerLoadWeightsPass(void) {
  static const OptionSpec *const options[] = {&fileOption, NULL};
  static const PassSpec spec = {.name = "tensormorph-load-weights",
                                .summary = "Fill constants from a file of raw bytes",
                                .options = options,
                                .run = run};
  hostRegisterPass(&spec);
}
