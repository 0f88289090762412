#include "plugin/kernels/passes.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/numerics.h"
#include "plugin/ir/op.h"
#include "plugin/kernels/pipeline.h"
#include <math.h>
#include <string.h>

enum { MostThreads = 1024 };

static const OptionSpec targetOption = {
    "target", OptionText, "host",
    "host, avx512bf16, avx512vnni, avx512, avxvnni, avx2, sse2, neoni8mm, neondot, neon or scalar"};
static const OptionSpec threadsOption = {"threads", OptionInteger, "1",
                                         "threads that share each large kernel, through OpenMP"};
static const OptionSpec growthOption = {
    "max-constant-growth", OptionReal, "2",
    "factor by which Winograd's algorithm may enlarge the weights of all products together"};
static const OptionSpec printOption = {"print-kernels", OptionBool, "false",
                                       "print each kernel and its schedule to the standard error"};
static const OptionSpec reportOption = {"kernel-report", OptionText, "",
                                        "path of a JSON list of the kernels"};
static const OptionSpec timeOption = {"time-kernels", OptionBool, "false",
                                      "count each kernel's cycles in <function>_kernel_cycles"};
static const OptionSpec weightsOption = {"weights-file", OptionText, "",
                                         "path of a file that takes the constants' bytes"};
static const OptionSpec linkOption = {
    "link-weights", OptionBool, "false",
    "leave weights-file to the linker, under the symbol tensormorph.weights"};
static const OptionSpec formsOption = {
    "forms-file", OptionText, "",
    "leave the weights unpacked, and list in this file what tensormorph.places must point to"};
static const OptionSpec sizesOption = {
    "variable-sizes", OptionBool, "false",
    "functions with dynamic shapes take their outputs as arguments, and get a function that checks "
    "their sizes"};
static const OptionSpec runtimeOption = {
    "link-runtime", OptionBool, "false",
    "leave tensormorph.state and tensormorph.exhausted to the linker"};

static const OptionSpec forkOption = {
    "link-threads", OptionBool, "false",
    "share kernels through tensormorph.fork, which is left to the linker, and not through OpenMP"};

static bool readSettings(const PassInstance *pass, MlirContext context, Settings *settings) {
  MlirLocation nowhere = mlirLocationUnknownGet(context);
  const char *target = optionText(pass, &targetOption);
  int64_t threads = optionInteger(pass, &threadsOption);
  double growth = optionReal(pass, &growthOption);
  FpMode mode = FpStrict;
  const Target *found = strcmp(target, "host") == 0 ? targetFor(hostCpuHas) : findTarget(target);
  if (!found)
    return fail(nowhere, "unknown target '%s': choose %s", target, targetOption.help);
  if (threads < 1 || threads > MostThreads)
    return fail(nowhere, "threads must be between 1 and %d, not %lld", MostThreads,
                (long long)threads);
  if (isnan(growth) || growth < 0)
    return fail(nowhere, "max-constant-growth: %g is not a factor of 0 or more", growth);
  if (!readFpMode(pass, context, &mode))
    return false;
  *settings = (Settings){found,
                         (int)threads,
                         optionBool(pass, &forkOption),
                         mode == FpStrict,
                         .maxConstantGrowth = growth,
                         .print = optionBool(pass, &printOption)};
  return true;
}

static bool checkOptions(const PassSpec *spec, PassInstance *pass, MlirContext context) {
  (void)spec;
  if (*optionText(pass, &formsOption) && !*optionText(pass, &weightsOption))
    return fail(mlirLocationUnknownGet(context), "forms-file needs a weights-file");
  return readSettings(pass, context, &(Settings){0});
}

typedef bool (*Lowering)(Arena *arena, MlirOperation root, const Job *job);

static bool attempt(Lowering lower, Arena *arena, MlirOperation root, const Job *job) {
  if (setjmp(*arena->outOfMemory))
    return fail(mlirOperationGetLocation(root), "out of memory while lowering to kernels");
  return lower(arena, root, job);
}

static bool runJob(Lowering lower, PassInstance *pass, MlirOperation root) {
  const char *report = optionText(pass, &reportOption);
  const char *forms = optionText(pass, &formsOption);
  Deferrals deferrals = {0};
  Job job = {.pass = pass,
             .inventory = *report ? hostPassState(pass) : NULL,
             .files = {optionText(pass, &weightsOption), optionBool(pass, &linkOption), forms,
                       *forms ? &deferrals : NULL},
             .timeKernels = optionBool(pass, &timeOption),
             .variableSizes = optionBool(pass, &sizesOption),
             .linksRuntime = optionBool(pass, &runtimeOption)};
  jmp_buf outOfMemory;
  Arena arena = {.outOfMemory = &outOfMemory};
  bool lowered = readSettings(pass, mlirOperationGetContext(root), &job.settings) &&
                 attempt(lower, &arena, root, &job);
  arenaClear(&arena);
  return lowered &&
         (!job.inventory || writeInventory(job.inventory, mlirOperationGetLocation(root), report));
}

static bool runLowerKernels(const PassSpec *spec, PassInstance *pass, MlirOperation root) {
  (void)spec;
  return runJob(lowerKernels, pass, root);
}

static bool runToLlvm(const PassSpec *spec, PassInstance *pass, MlirOperation root) {
  if (!opIs(root, "builtin.module"))
    return fail(mlirOperationGetLocation(root), "%s runs on a module, not nested under %s",
                spec->name, opName(root));
  return runJob(lowerToLlvm, pass, root);
}

static const PassSpec passes[] = {
    {.name = "tensormorph-lower-kernels",
     .summary = "Lower TOSA to fused vector kernels, leaving the ops that have none",
     .options = (const OptionSpec *const[]){&targetOption, &threadsOption, &fpModeOption,
                                            &growthOption, &printOption, &reportOption, NULL},
     .addDialects = addKernelDialects,
     .prepare = checkOptions,
     .run = runLowerKernels,
     .createState = createInventory,
     .destroyState = destroyInventory},
    {.name = "tensormorph-to-llvm",
     .summary = "Lower TOSA to the LLVM dialect: kernels, stock lowering for the rest, buffers",
     .options = (const OptionSpec *const[]){&targetOption, &threadsOption, &fpModeOption,
                                            &growthOption, &printOption, &reportOption, &timeOption,
                                            &weightsOption, &linkOption, &formsOption, &sizesOption,
                                            &runtimeOption, &forkOption, NULL},
     .addDialects = addPipelineDialects,
     .prepare = checkOptions,
     .run = runToLlvm,
     .createState = createInventory,
     .destroyState = destroyInventory},
};

void registerKernelPasses(void) {
  for (int i = 0; i < COUNT_OF(passes); i++)
    hostRegisterPass(&passes[i]);
}
