// tensormorph-set-batch: pins the dynamic first axis of the arguments, and carries it to the
// results.
#include "plugin/driver/passes.h"

#include "plugin/host/passes.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/inference.h"
#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

static const OptionSpec sizeOption = {"size", OptionInteger, "1", "The batch size"};

typedef struct {
  PassInstance *pass;
  MlirOperation function;
  bool mayReadSiblings; // not when nested under func.func: other threads are changing them
  bool called, failed;
} Pinning;

static MlirWalkResult findReference(MlirOperation op, void *data) {
  Pinning *pinning = data;
  if (!opIs(op, "func.call") && !opIs(op, "func.constant"))
    return MlirWalkResultAdvance;
  MlirAttribute callee = opAttribute(op, opIs(op, "func.call") ? "callee" : "value");
  pinning->called =
      mlirStringRefEqual(mlirFlatSymbolRefAttrGetValue(callee),
                         mlirStringAttrGetValue(opAttribute(pinning->function, "sym_name")));
  return pinning->called ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

static bool hasDynamicBatch(MlirValue value, Tensor *tensor) {
  return tensorOf(value, tensor) && tensor->shape.rank > 0 && tensor->shape.sizes[0] == DynamicSize;
}

// Inference keeps the result types by casting back to them; the function can return more instead.
static void returnStaticTypes(MlirOperation terminator) {
  for (int i = 0; i < opOperandCount(terminator); i++) {
    MlirOperation cast = opProducer(terminator, i);
    Tensor tensor;
    if (!opIs(cast, "tensor.cast") || !tensorOf(opOperand(cast, 0), &tensor) ||
        hasDynamicBatch(opOperand(cast, 0), &tensor))
      continue;
    mlirOperationSetOperand(terminator, i, opOperand(cast, 0));
    destroyIfUnused(cast);
  }
}

// A reshape or slice spells a dynamic size as -1, which lowering rejects once the result is static.
static MlirWalkResult spellOutSizes(MlirOperation op, void *unused) {
  (void)unused;
  int operand = opIs(op, "tosa.slice") ? 2 : 1;
  Tensor result;
  int64_t sizes[MaxRank];
  if ((!opIs(op, "tosa.slice") && !opIs(op, "tosa.reshape")) || !tensorOf(opResult(op), &result) ||
      shapeValues(opOperand(op, operand), sizes, MaxRank) != result.shape.rank)
    return MlirWalkResultAdvance;
  bool changed = false;
  for (int axis = 0; axis < result.shape.rank; axis++) {
    if (sizes[axis] == -1 && result.shape.sizes[axis] != DynamicSize) {
      sizes[axis] = result.shape.sizes[axis];
      changed = true;
    }
  }
  if (changed) {
    Builder builder = builderBefore(op);
    MlirOperation old = opProducer(op, operand);
    MlirType list = mlirAttributeGetType(opAttribute(old, "values"));
    Attribute values = {"values", mlirDenseElementsAttrRawBufferGet(
                                      list, result.shape.rank * sizeof *sizes, sizes)};
    mlirOperationSetOperand(
        op, operand,
        opResult(buildOp(&builder, "tosa.const_shape", opResultType(old), NULL, 0, &values, 1)));
    destroyIfUnused(old);
  }
  return MlirWalkResultAdvance;
}

// `terminator` is null if the result types stay.
static bool updateSignature(MlirOperation function, MlirBlock entry, MlirOperation terminator) {
  MlirType old = mlirTypeAttrGetValue(opAttribute(function, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(old), results = mlirFunctionTypeGetNumResults(old);
  MlirType *types = calloc((size_t)(inputs + results), sizeof *types);
  if (!types)
    return fail(mlirOperationGetLocation(function), "out of memory");
  for (int i = 0; i < inputs; i++)
    types[i] = mlirValueGetType(mlirBlockGetArgument(entry, i));
  for (int i = 0; i < results; i++)
    types[inputs + i] = mlirOperationIsNull(terminator)
                            ? mlirFunctionTypeGetResult(old, i)
                            : mlirValueGetType(opOperand(terminator, i));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), inputs, types, results,
                                      types + inputs);
  mlirOperationSetInherentAttributeByName(function, stringRef("function_type"),
                                          mlirTypeAttrGet(type));
  free(types);
  return true;
}

static bool pinFunction(Pinning *pinning, MlirOperation function) {
  MlirBlock entry = mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0));
  Tensor tensor;
  bool dynamic = false;
  for (int i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); i++)
    dynamic |= hasDynamicBatch(mlirBlockGetArgument(entry, i), &tensor);
  if (!dynamic)
    return true;
  // A function that others call keeps the signature that they expect.
  pinning->function = function;
  pinning->called = false;
  MlirOperation parent = mlirOperationGetParentOperation(function);
  if (pinning->mayReadSiblings && !mlirOperationIsNull(parent))
    mlirOperationWalk(parent, findReference, pinning, MlirWalkPreOrder);
  if (pinning->called)
    return true;
  for (int i = 0; i < mlirBlockGetNumArguments(entry); i++) {
    if (hasDynamicBatch(mlirBlockGetArgument(entry, i), &tensor)) {
      tensor.shape.sizes[0] = optionInteger(pinning->pass, &sizeOption);
      pinValue(mlirBlockGetArgument(entry, i), &tensor, mlirBlockGetFirstOperation(entry));
    }
  }
  if (!updateSignature(function, entry, (MlirOperation){NULL}) ||
      !inferShapes(pinning->pass, function))
    return fail(mlirOperationGetLocation(function),
                "size: the graph does not work with a batch of %lld",
                (long long)optionInteger(pinning->pass, &sizeOption));
  mlirOperationWalk(function, spellOutSizes, NULL, MlirWalkPostOrder);
  MlirOperation terminator = mlirBlockGetTerminator(entry);
  if (!mlirBlockIsNull(mlirBlockGetNextInRegion(entry)) || !opIs(terminator, "func.return"))
    return true;
  returnStaticTypes(terminator);
  return updateSignature(function, entry, terminator);
}

static MlirWalkResult pinIfFunction(MlirOperation op, void *data) {
  Pinning *pinning = data;
  if (!opIs(op, "func.func"))
    return MlirWalkResultAdvance;
  pinning->failed = !pinFunction(pinning, op);
  return pinning->failed ? MlirWalkResultInterrupt : MlirWalkResultSkip;
}

static bool run(const PassSpec *spec, PassInstance *pass, MlirOperation root) {
  (void)spec;
  Pinning pinning = {.pass = pass, .mayReadSiblings = !opIs(root, "func.func")};
  mlirOperationWalk(root, pinIfFunction, &pinning, MlirWalkPreOrder);
  return !pinning.failed;
}

static bool prepare(const PassSpec *spec, PassInstance *pass, MlirContext context) {
  (void)spec;
  int64_t size = optionInteger(pass, &sizeOption);
  return size >= 1 || fail(mlirLocationUnknownGet(context),
                           "size: %lld is not a batch size of 1 or more", (long long)size);
}

static void addDialects(MlirDialectRegistry registry) {
  hostAddPipelineDialects(registry, "func.func(" SHAPE_INFERENCE ")");
}

void registerSetBatchPass(void) {
  static const OptionSpec *const options[] = {&sizeOption, NULL};
  static const PassSpec spec = {.name = "tensormorph-set-batch",
                                .summary = "Pin a dynamic batch size",
                                .options = options,
                                .addDialects = addDialects,
                                .prepare = prepare,
                                .run = run};
  hostRegisterPass(&spec);
}
