#include "plugin/kernels/pipeline.h"

#include "plugin/ir/clamp.h"
#include "plugin/kernels/convention.h"
#include "plugin/kernels/fallback.h"
#include "plugin/kernels/function.h"
#include "plugin/kernels/globals.h"
#include "plugin/kernels/layout.h"
#include "plugin/kernels/lower.h"
#include "plugin/kernels/outline.h"
#include "plugin/kernels/pool.h"
#include "plugin/kernels/timers.h"
#include <mlir-c/Dialect/Arith.h>
#include <mlir-c/Dialect/Bufferization.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/Dialect/Math.h>
#include <mlir-c/Dialect/MemRef.h>
#include <mlir-c/Dialect/SCF.h>
#include <mlir-c/Dialect/Vector.h>
#include <stdio.h>
#include <string.h>

// Stock lowering would drop a fused activation without a word.
#define EXPAND_ACTIVATIONS "tensormorph-expand-activations"

#define DECOMPOSE "func.func(tosa-optional-decompositions)"

// Listed singly because tosa-to-linalg-pipeline also validates, and rejects valid models.
#define TOSA_TO_LINALG                                                                             \
  "tosa-to-mlprogram,func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg),"                  \
  "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,reconcile-unrealized-casts"

#define BUFFERIZE                                                                                  \
  "func.func(canonicalize,linalg-fuse-elementwise-ops,canonicalize),"                              \
  "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "               \
  "function-boundary-type-conversion=identity-layout-map},func.func(canonicalize)"

#define DEALLOCATE "buffer-deallocation-pipeline,convert-bufferization-to-memref"

#define TO_OPENMP "convert-scf-to-openmp"

#define TO_LLVM                                                                                    \
  "func.func(convert-linalg-to-loops,expand-strided-metadata,lower-affine,cse,"                    \
  "arith-emulate-unsupported-floats{source-types=bf16 target-type=f32},"                           \
  "arith-expand{include-bf16},convert-scf-to-cf,convert-math-to-llvm),convert-math-to-libm,"       \
  "convert-func-to-llvm,convert-to-llvm,reconcile-unrealized-casts"

void addKernelDialects(MlirDialectRegistry registry) {
  MlirDialectHandle dialects[] = {
      mlirGetDialectHandle__arith__(),  mlirGetDialectHandle__bufferization__(),
      mlirGetDialectHandle__llvm__(),   mlirGetDialectHandle__math__(),
      mlirGetDialectHandle__memref__(), mlirGetDialectHandle__scf__(),
      mlirGetDialectHandle__vector__()};
  for (int i = 0; i < COUNT_OF(dialects); i++)
    mlirDialectHandleInsertDialect(dialects[i], registry);
}

void addPipelineDialects(MlirDialectRegistry registry) {
  addKernelDialects(registry);
  hostAddPipelineDialects(registry, DECOMPOSE "," TOSA_TO_LINALG "," BUFFERIZE "," DEALLOCATE
                                              "," TO_OPENMP "," TO_LLVM);
}

static List definedFunctions(Heap *heap, MlirOperation root) {
  List all = collectOps(heap, root, "func.func"), defined = {.heap = heap};
  for (int i = 0; i < all.count; i++)
    if (!mlirBlockIsNull(bodyOf(opAt(&all, i))))
      listAppend(&defined, all.items[i]);
  return defined;
}

bool lowerKernels(Heap *heap, MlirOperation root, void *data) {
  const Job *job = data;
  List functions = definedFunctions(heap, root);
  for (int i = 0; i < functions.count; i++) {
    lowerFunction(heap, &job->settings, opAt(&functions, i));
    if (job->inventory)
      recordKernels(heap, job->inventory, opAt(&functions, i));
  }
  List ops = collectOps(heap, root, NULL);
  for (int i = 0; i < ops.count; i++)
    if (hasFusedActivation(opAt(&ops, i)))
      return hostRunPipeline(job->pass, root, EXPAND_ACTIVATIONS);
  return true;
}

static bool contains(Heap *heap, MlirOperation module, const char *name) {
  return collectOps(heap, module, name).count > 0;
}

static bool lowerTheRest(Heap *heap, MlirOperation module, const Job *job) {
  inlineSmallResources(heap, module);
  raiseBarriers(heap, module);
  if (contains(heap, module, "tosa.transpose_conv2d") &&
      !hostRunPipeline(job->pass, module, DECOMPOSE))
    return false;
  if (!hostRunPipeline(job->pass, module, TOSA_TO_LINALG))
    return false;
  removeBarriers(heap, module);
  return hostRunPipeline(job->pass, module, BUFFERIZE);
}

// Gives the size of the largest arena.
static bool planMemory(Heap *heap, MlirOperation module, const Job *job, int64_t *arenaBytes) {
  List functions = definedFunctions(heap, module);
  for (int i = 0; i < functions.count; i++) {
    passResultsAsArguments(heap, opAt(&functions, i));
    MemoryUse use = planArena(heap, opAt(&functions, i));
    *arenaBytes = larger(*arenaBytes, use.arenaBytes);
    if (job->inventory)
      recordMemory(job->inventory, opAt(&functions, i), use);
  }
  if (contains(heap, module, "memref.alloc") && !hostRunPipeline(job->pass, module, DEALLOCATE))
    return false;
  expandStridedCopies(heap, module);
  for (int i = 0; i < functions.count && job->timeKernels; i++)
    if (!timeKernels(heap, opAt(&functions, i)))
      return false;
  return *arenaBytes == 0 || borrowArenas(heap, module, *arenaBytes);
}

static bool forkWithOpenMp(MlirOperation module, const Job *job) {
  char pipeline[64];
  snprintf(pipeline, sizeof pipeline, TO_OPENMP "{num-threads=%d}", job->settings.threads);
  return job->settings.threads == 1 || hostRunPipeline(job->pass, module, pipeline);
}

// With the target's features on each function, the code is right whatever flags clang gets.
static void annotateFunctions(Heap *heap, MlirOperation module, const Target *target) {
  char features[128];
  snprintf(features, sizeof features, "#llvm.target_features<[%s]>",
           target->features ? target->features : "");
  List functions = collectOps(heap, module, "llvm.func");
  for (int i = 0; i < functions.count; i++) {
    MlirOperation function = opAt(&functions, i);
    if (mlirBlockIsNull(bodyOf(function)))
      continue;
    if (target->features)
      setParsedAttribute(function, "target_features", features);
    if (!isPublic(function))
      setParsedAttribute(function, "linkage", "#llvm.linkage<internal>");
    if (strncmp(symbolName(function).data, KERNEL_PREFIX, strlen(KERNEL_PREFIX)) == 0)
      setParsedAttribute(function, "no_inline", "unit");
  }
}

static bool lowerWithShelf(Heap *heap, MlirOperation module, Job *job, MlirOperation shelf) {
  int64_t arenaBytes = 0;
  useSignlessTypes(heap, module);
  chooseEntryPoints(heap, module);
  if (!lowerKernels(heap, module, job))
    return false;
  outlineKernels(heap, module, shelf);
  if (!lowerTheRest(heap, module, job) || !planMemory(heap, module, job, &arenaBytes) ||
      !forkWithOpenMp(module, job))
    return false;
  restoreKernels(module, shelf);
  if (!hostRunPipeline(job->pass, module, TO_LLVM) ||
      (arenaBytes > 0 && !definePool(module, arenaBytes)))
    return false;
  annotateFunctions(heap, module, job->settings.target);
  return flattenConstants(heap, module, job->weightsPath);
}

bool lowerToLlvm(Heap *heap, MlirOperation module, void *job) {
  MlirModule shelf = mlirModuleCreateEmpty(mlirOperationGetLocation(module));
  bool lowered = lowerWithShelf(heap, module, job, mlirModuleGetOperation(shelf));
  mlirModuleDestroy(shelf);
  return lowered;
}
