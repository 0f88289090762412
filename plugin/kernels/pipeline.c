#include "plugin/kernels/pipeline.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/inference.h"
#include "plugin/ir/limits.h"
#include "plugin/ir/resources.h"
#include "plugin/ir/signature.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/bfloat.h"
#include "plugin/kernels/llvm/contract.h"
#include "plugin/kernels/llvm/convention.h"
#include "plugin/kernels/llvm/extrema.h"
#include "plugin/kernels/llvm/fallback.h"
#include "plugin/kernels/llvm/fork.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/globals.h"
#include "plugin/kernels/llvm/guards.h"
#include "plugin/kernels/llvm/int16.h"
#include "plugin/kernels/llvm/names.h"
#include "plugin/kernels/llvm/outline.h"
#include "plugin/kernels/llvm/pool.h"
#include "plugin/kernels/llvm/signless.h"
#include "plugin/kernels/llvm/state.h"
#include "plugin/kernels/llvm/timers.h"
#include "plugin/kernels/llvm/widen.h"
#include "plugin/kernels/lower.h"
#include "plugin/support/numbers.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Dialect/Arith.h>
#include <mlir-c/Dialect/Bufferization.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/Dialect/Math.h>
#include <mlir-c/Dialect/MemRef.h>
#include <mlir-c/Dialect/SCF.h>
#include <mlir-c/Dialect/Tensor.h>
#include <mlir-c/Dialect/Vector.h>
#include <stdio.h>
#include <string.h>

// Stock lowering would drop a fused activation without a word.
#define EXPAND_ACTIVATIONS "tensormorph-expand-activations"

#define INFER_SHAPES "func.func(" SHAPE_INFERENCE ")"

#define DECOMPOSE "func.func(tosa-optional-decompositions)"

// Listed singly because tosa-to-linalg-pipeline also validates, and rejects valid models.
#define TOSA_TO_LINALG                                                                             \
  "tosa-to-mlprogram,func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg)"

#define TOSA_TO_TENSOR                                                                             \
  "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,reconcile-unrealized-casts"

#define BUFFERIZE                                                                                  \
  "func.func(convert-elementwise-to-linalg,canonicalize,linalg-fuse-elementwise-ops,canonicalize)" \
  ","                                                                                              \
  "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "               \
  "function-boundary-type-conversion=identity-layout-map},func.func(canonicalize)"

// Buffers of equal variable sizes then show it.
#define SHARE_SIZES "func.func(cse)"

#define DEALLOCATE "buffer-deallocation-pipeline,convert-bufferization-to-memref"

#define TO_OPENMP "convert-scf-to-openmp"

#define TO_LLVM                                                                                    \
  "func.func(convert-linalg-to-loops,expand-strided-metadata,lower-affine,cse,"                    \
  "math-extend-to-supported-types,arith-expand,convert-scf-to-cf,"                                 \
  "convert-math-to-llvm{approximate-log1p=false}),"                                                \
  "convert-math-to-libm,convert-func-to-llvm,convert-to-llvm,reconcile-unrealized-casts"

void addKernelDialects(MlirDialectRegistry registry) {
  MlirDialectHandle dialects[] = {
      mlirGetDialectHandle__arith__(),  mlirGetDialectHandle__bufferization__(),
      mlirGetDialectHandle__llvm__(),   mlirGetDialectHandle__math__(),
      mlirGetDialectHandle__memref__(), mlirGetDialectHandle__scf__(),
      mlirGetDialectHandle__tensor__(), mlirGetDialectHandle__vector__()};
  for (int i = 0; i < COUNT_OF(dialects); i++)
    mlirDialectHandleInsertDialect(dialects[i], registry);
}

void addPipelineDialects(MlirDialectRegistry registry) {
  addKernelDialects(registry);
  hostAddPipelineDialects(registry,
                          INFER_SHAPES "," DECOMPOSE "," TOSA_TO_LINALG "," TOSA_TO_TENSOR
                                       "," BUFFERIZE "," DEALLOCATE "," TO_OPENMP "," TO_LLVM);
}

// The private functions that only spell out an op which has a kernel, by their names' addresses.
static PointerMap findStandIns(Arena *arena, MlirOperation root) {
  OpList calls = collectOps(arena, root, "func.call");
  PointerMap standIns = {0};
  for (int i = 0; i < calls.count; i++)
    if (*callStandsFor(calls.items[i]))
      pointerMapSet(arena, &standIns,
                    mlirFlatSymbolRefAttrGetValue(opAttribute(calls.items[i], "callee")).data, 0);
  return standIns;
}

static bool isAmong(MlirOperation function, const PointerMap *names) {
  return pointerMapGet(names, symbolName(function).data) >= 0;
}

static bool emitKernels(Shapes *shapes, MlirOperation root, const Job *job) {
  Arena *arena = shapes->algebra.arena;
  OpList functions = definedFunctions(arena, root), lowered = {0}, spared = {0};
  PointerMap standIns = findStandIns(arena, root);
  for (int i = 0; i < functions.count; i++) {
    bool standsIn = isAmong(functions.items[i], &standIns) && !isPublic(functions.items[i]);
    LIST_PUSH(arena, *(standsIn ? &spared : &lowered), functions.items[i]);
  }
  if (!lowerFunctions(shapes, &job->settings, &lowered, job->files.deferrals))
    return false;
  PointerMap called = calledFunctions(arena, root);
  for (int i = 0; i < spared.count; i++)
    if (!isAmong(spared.items[i], &called))
      mlirOperationDestroy(spared.items[i]);
  functions = definedFunctions(arena, root);
  for (int i = 0; i < functions.count && job->inventory; i++)
    recordKernels(arena, job->inventory, functions.items[i]);
  OpList ops = collectOps(arena, root, NULL);
  for (int i = 0; i < ops.count; i++)
    if (hasFusedActivation(ops.items[i]))
      return hostRunPipeline(job->pass, root, EXPAND_ACTIVATIONS);
  return true;
}

bool lowerKernels(Arena *arena, MlirOperation root, const Job *job) {
  if (!checkNesting(arena, root) || !checkSizes(arena, root))
    return false;
  int64_t sourceBytes = job->inventory ? distinctConstantBytes(arena, root) : 0;
  if (!emitKernels(&(Shapes){.algebra.arena = arena}, root, job))
    return false;
  if (job->inventory)
    recordWeights(job->inventory, sourceBytes, distinctConstantBytes(arena, root));
  return true;
}

static bool contains(Arena *arena, MlirOperation module, const char *name) {
  return collectOps(arena, module, name).count > 0;
}

static bool lowerTheRest(Arena *arena, MlirOperation module, const Job *job) {
  inlineSmallResources(arena, module);
  raiseBarriers(arena, module);
  if (contains(arena, module, "tosa.transpose_conv2d") &&
      !hostRunPipeline(job->pass, module, DECOMPOSE))
    return false;
  PointerMap ownConstants = findOwnConstants(arena, module);
  if (!hostRunPipeline(job->pass, module, TOSA_TO_LINALG))
    return false;
  startExtremaAtInfinity(arena, module, &ownConstants);
  if (!hostRunPipeline(job->pass, module, TOSA_TO_TENSOR))
    return false;
  removeBarriers(arena, module);
  return hostRunPipeline(job->pass, module, BUFFERIZE);
}

static bool allocatesVariableSizes(Arena *arena, MlirOperation module) {
  OpList allocations = collectOps(arena, module, "memref.alloc");
  for (int i = 0; i < allocations.count; i++)
    if (opOperandCount(allocations.items[i]) > 0)
      return true;
  return false;
}

// Gives the size of the largest workspace, without its buffers of variable size.
static bool planMemory(Arena *arena, MlirOperation module, const Job *job,
                       int64_t *workspaceBytes) {
  fillLargeSplats(arena, module);
  if (!checkStaticData(arena, module, *job->files.weightsPath) ||
      (allocatesVariableSizes(arena, module) && !hostRunPipeline(job->pass, module, SHARE_SIZES)))
    return false;
  OpList functions = definedFunctions(arena, module);
  for (int i = 0; i < functions.count; i++) {
    passResultsAsArguments(arena, functions.items[i]);
    MemoryUse use = planWorkspace(arena, functions.items[i]);
    if (use.workspaceBytes > INT64_C(1) << MostWorkspaceBits)
      return fail(mlirOperationGetLocation(functions.items[i]),
                  "this function's workspace is past the limit of 2^%d bytes", MostWorkspaceBits);
    *workspaceBytes = larger(*workspaceBytes, use.workspaceBytes + use.grows);
    if (job->inventory)
      recordMemory(job->inventory, functions.items[i], use);
  }
  if (contains(arena, module, "memref.alloc") && !hostRunPipeline(job->pass, module, DEALLOCATE))
    return false;
  expandStridedCopies(arena, module);
  for (int i = 0; i < functions.count && job->timeKernels; i++)
    timeKernels(arena, functions.items[i]);
  if (*workspaceBytes > 0)
    borrowWorkspaces(arena, module, *workspaceBytes);
  if (job->linksRuntime)
    askForState(arena, module);
  return true;
}

static bool forkWithOpenMp(MlirOperation module, const Job *job) {
  char pipeline[64];
  snprintf(pipeline, sizeof pipeline, TO_OPENMP "{num-threads=%d}", job->settings.threads);
  return job->settings.threads == 1 || job->settings.linksThreads ||
         hostRunPipeline(job->pass, module, pipeline);
}

// The stock conversions skip what they cannot do, such as arithmetic on 8-bit floats.
static bool finishConversion(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    const char *name = opName(op);
    // Conversions to and from f32 keep this attribute of arith, which mlir-translate cannot read.
    mlirOperationRemoveDiscardableAttributeByName(op, stringRef("fastmath"));
    if (strncmp(name, "llvm.", 5) != 0 && strncmp(name, "omp.", 4) != 0 &&
        strncmp(name, "builtin.", 8) != 0)
      return fail(mlirOperationGetLocation(op), "stock MLIR cannot lower this '%s' to LLVM", name);
  }
  return true;
}

// With the target's features on each function, the code is right whatever flags clang gets.
static void setFeatures(MlirOperation function, const char *wanted, const char *unwanted) {
  if (!wanted && !unwanted)
    return;
  char features[256];
  snprintf(features, sizeof features, "#llvm.target_features<[%s%s%s]>", wanted ? wanted : "",
           wanted && unwanted ? ", " : "", unwanted ? unwanted : "");
  setParsedAttribute(function, "target_features", features);
}

static void annotateFunctions(Arena *arena, MlirOperation module, const Target *target,
                              bool hasBfloat) {
  OpList functions = collectOps(arena, module, "llvm.func");
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = functions.items[i];
    if (mlirBlockIsNull(bodyOf(function)))
      continue;
    bool isKernel = strncmp(symbolName(function).data, KERNEL_PREFIX, strlen(KERNEL_PREFIX)) == 0;
    setFeatures(function, target->features,
                hasBfloat && !isKernel ? exactBfloatFeatures(target) : NULL);
    if (!isPublic(function))
      setParsedAttribute(function, "linkage", "#llvm.linkage<internal>");
    if (isKernel) {
      setParsedAttribute(function, "no_inline", "unit");
      // A short loop's speed depends on where it lies in a cache line. Equal kernels now lie alike.
      setParsedAttribute(function, "alignment", "64 : i64");
    }
  }
}

static bool lowerWithShelf(Arena *arena, MlirOperation module, const Job *job,
                           MlirOperation shelf) {
  int64_t workspaceBytes = 0;
  if (!checkLowerable(arena, module) || !avoidLibraryNames(arena, module) ||
      !useSignlessTypes(arena, module))
    return false;
  widenProducts(arena, module);
  respellInt16(arena, module);
  chooseEntryPoints(arena, module, job->variableSizes);
  int64_t stateBytes = layOutState(arena, module, job->linksRuntime);
  Guards guards = {.module = module};
  guardOperands(arena, &guards);
  Shapes shapes = {.algebra.arena = arena, .checked = job->variableSizes};
  if (!emitKernels(&shapes, module, job))
    return false;
  for (int i = 0; i < shapes.contracts.count; i++) {
    const Contract *contract = shapes.contracts.items[i];
    if (takesVariableOutputs(contract->function) &&
        !defineShapeFunction(&shapes, contract, &guards))
      return false;
  }
  outlineKernels(arena, module, shelf);
  if (!lowerTheRest(arena, module, job) || !planMemory(arena, module, job, &workspaceBytes) ||
      !forkWithOpenMp(module, job))
    return false;
  restoreKernels(module, shelf);
  if (!hostRunPipeline(job->pass, module, TO_LLVM) || !finishConversion(arena, module) ||
      (workspaceBytes > 0 && !definePool(module, job->linksRuntime)) ||
      !defineErrorFunctions(&guards))
    return false;
  if (job->linksRuntime)
    defineStateBytes(module, stateBytes);
  bool hasBfloat = computesBfloat(arena, module);
  annotateFunctions(arena, module, job->settings.target, hasBfloat);
  if (job->settings.linksThreads)
    forkSharedKernels(arena, module);
  if (hasBfloat)
    defineBfloatRounding(module);
  return true;
}

bool lowerToLlvm(Arena *arena, MlirOperation module, const Job *job) {
  // Inference can both meet sizes past the limits and give them.
  if (!checkNesting(arena, module) || !checkSizes(arena, module) ||
      !inferResults(arena, job->pass, module) || !checkSizes(arena, module))
    return false;
  int64_t sourceBytes = distinctConstantBytes(arena, module), stored = 0;
  MlirModule shelf = mlirModuleCreateEmpty(mlirOperationGetLocation(module));
  Job shelved = *job;
  shelved.settings.outlined = true; // stock passes do not see the kernels on the shelf
  bool lowered = lowerWithShelf(arena, module, &shelved, mlirModuleGetOperation(shelf));
  mlirModuleDestroy(shelf);
  if (!lowered || !flattenConstants(arena, module, &job->files, &stored))
    return false;
  if (job->inventory)
    recordWeights(job->inventory, sourceBytes, stored);
  return true;
}
