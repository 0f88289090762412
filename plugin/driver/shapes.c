// tensormorph-set-batch: pins the dynamic first axis of the arguments, and carries it to the
// results. tensormorph-infer-results: does the latter for arguments that are static already.
#include "plugin/driver/passes.h"

#include "plugin/driver/guarded.h"
#include "plugin/ir/function.h"
#include "plugin/ir/inference.h"
#include "plugin/ir/signature.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static const OptionSpec sizeOption = {"size", OptionInteger, "1", "The batch size"};

// False if no argument has a dynamic batch.
static bool pinArguments(MlirBlock entry, int64_t size) {
  bool pinned = false;
  for (int i = 0; i < mlirBlockGetNumArguments(entry); i++) {
    MlirValue argument = mlirBlockGetArgument(entry, i);
    Tensor tensor;
    if (!tensorOf(argument, &tensor) || tensor.shape.rank == 0 ||
        tensor.shape.sizes[0] != DynamicSize)
      continue;
    tensor.shape.sizes[0] = size;
    pinValue(argument, &tensor, mlirBlockGetFirstOperation(entry));
    pinned = true;
  }
  return pinned;
}

static void retypeInputs(Arena *arena, MlirOperation function) {
  MlirType old = mlirTypeAttrGetValue(opAttribute(function, "function_type"));
  int count = (int)mlirFunctionTypeGetNumResults(old);
  MlirType *results = ARENA_NEW(arena, MlirType, count);
  for (int i = 0; i < count; i++)
    results[i] = mlirFunctionTypeGetResult(old, i);
  retypeFunction(arena, function, results, count);
}

static bool setBatch(Arena *arena, PassInstance *pass, MlirOperation root) {
  int64_t size = optionInteger(pass, &sizeOption);
  OpList functions = definedFunctions(arena, root);
  // A function that others call keeps the signature that they expect.
  PointerMap called = calledFunctions(arena, root);
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = functions.items[i];
    if (pointerMapGet(&called, symbolName(function).data) >= 0 ||
        !pinArguments(bodyOf(function), size))
      continue;
    retypeInputs(arena, function);
    if (!inferShapes(pass, function))
      return fail(mlirOperationGetLocation(function),
                  "size: the graph does not work with a batch of %lld", (long long)size);
    returnInferredTypes(arena, function);
  }
  return true;
}

static bool checkSize(const PassSpec *spec, PassInstance *pass, MlirContext context) {
  (void)spec;
  int64_t size = optionInteger(pass, &sizeOption);
  return size >= 1 || fail(mlirLocationUnknownGet(context),
                           "size: %lld is not a batch size of 1 or more", (long long)size);
}

static void addDialects(MlirDialectRegistry registry) {
  hostAddPipelineDialects(registry, "func.func(" SHAPE_INFERENCE ")");
}

static const PassSpec passes[] = {
    {.name = "tensormorph-set-batch",
     .summary = "Pin a dynamic batch size",
     .options = (const OptionSpec *const[]){&sizeOption, NULL},
     .addDialects = addDialects,
     .prepare = checkSize,
     .run = runWork,
     .data = &(const Work){.run = setBatch}},
    {.name = "tensormorph-infer-results",
     .summary = "Give functions the result types that follow from their static inputs",
     .options = (const OptionSpec *const[]){NULL},
     .addDialects = addDialects,
     .run = runWork,
     .data = &(const Work){inferResults, true}},
};

void registerShapePasses(void) {
  for (int i = 0; i < COUNT_OF(passes); i++)
    hostRegisterPass(&passes[i]);
}
