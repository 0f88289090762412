// tosa-opt and the single passes: their options, and the way from a pass to the driver.
#include "plugin/driver/passes.h"

#include "plugin/driver/driver.h"
#include "plugin/driver/guarded.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

static const OptionSpec advisorOption = {
    "ai-advisor", OptionText, "none",
    "memory, compute, or a profile's name or path; none applies rewrites greedily"};
static const OptionSpec minProfitOption = {"min-profit", OptionReal, "1.2",
                                           "Veto a structural rewrite predicted below this ratio"};
static const OptionSpec debugOption = {"debug-ai", OptionBool, "false",
                                       "Print scores and decisions on stderr"};
static const OptionSpec eraseClampsOption = {
    "erase-fused-clamps", OptionBool, "false",
    "Remove fused clamps, for back ends that read the tensormorph.* attributes"};
static const OptionSpec growthOption = {"max-constant-growth", OptionReal, "2",
                                        "The factor by which a fold may grow constant bytes"};
static const OptionSpec reportOption = {"report", OptionText, "",
                                        "Path of a JSON log of every decision and refusal"};
static const OptionSpec maxRewritesOption = {
    "max-rewrites", OptionInteger, "-1",
    "Stop after this many rewrites in each function; -1: never"};

static const OptionSpec weightsOption = {"weights", OptionText, "f32",
                                         "Round weights to bf16, int8 or int4; f32 keeps them"};
static const OptionSpec narrowOption = {"weights", OptionText, "int8", "bf16, int8 or int4"};
static const OptionSpec precisionOption = {"precision", OptionText, "f32",
                                           "The least precision of products: f32 or bf16"};
static const OptionSpec lowerOption = {"precision", OptionText, "bf16",
                                       "The least precision of products: f32 or bf16"};

static const OptionSpec toggles[PassNarrow] = {
    [PassConstants] = {"fold-constants", OptionBool, "true", "Evaluate constant subgraphs"},
    [PassAlgebraic] = {"fold-algebraic", OptionBool, "true", "Remove identities, collapse chains"},
    [PassLinear] = {"fuse-linear", OptionBool, "true", "Fold add, sub and mul into weights"},
    [PassPadding] = {"fuse-padding", OptionBool, "true", "Fold pad into attributes"},
    [PassTranspose] = {"fuse-transpose", OptionBool, "true", "Move and cancel transposes"},
    [PassFanout] = {"fuse-fanout", OptionBool, "true", "Clone an anchor for a user it can absorb"},
    [PassActivations] = {"fuse-activations", OptionBool, "true", "Fuse clamps into anchors"},
    [PassConcat] = {"sink-concat", OptionBool, "true", "Sink equal ops through a concat"},
    [PassAttention] = {"fuse-attention", OptionBool, "true", "Mark attention for the kernels"},
    [PassQuantization] = {"fold-quantization", OptionBool, "true",
                          "Compute quantized layers in integers"},
};

#define COMMON_OPTIONS &fpModeOption, &reportOption, &maxRewritesOption
#define ADVISED_OPTIONS COMMON_OPTIONS, &advisorOption, &minProfitOption, &debugOption

static const OptionSpec *const foldOptions[] = {COMMON_OPTIONS, &growthOption, NULL};
static const OptionSpec *const fuseOptions[] = {ADVISED_OPTIONS, NULL};
static const OptionSpec *const clampOptions[] = {ADVISED_OPTIONS, &eraseClampsOption, NULL};
static const OptionSpec *const growingOptions[] = {ADVISED_OPTIONS, &growthOption, NULL};
static const OptionSpec *const narrowOptions[] = {ADVISED_OPTIONS, &narrowOption, NULL};
static const OptionSpec *const lowerOptions[] = {ADVISED_OPTIONS, &lowerOption, NULL};
static const OptionSpec *const expandOptions[] = {COMMON_OPTIONS, NULL};
static const OptionSpec *const combinedOptions[] = {ADVISED_OPTIONS,
                                                    &eraseClampsOption,
                                                    &growthOption,
                                                    &toggles[PassConstants],
                                                    &toggles[PassAlgebraic],
                                                    &toggles[PassLinear],
                                                    &toggles[PassPadding],
                                                    &toggles[PassTranspose],
                                                    &toggles[PassFanout],
                                                    &toggles[PassActivations],
                                                    &toggles[PassConcat],
                                                    &toggles[PassAttention],
                                                    &toggles[PassQuantization],
                                                    &weightsOption,
                                                    &precisionOption,
                                                    NULL};

// What a PassSpec's data points to.
typedef struct {
  Advisor *advisor;
  bool combined;
  RewritePass only; // unless combined
} PassData;

static bool readProfile(const PassData *data, const PassInstance *pass, MlirLocation nowhere,
                        const Profile **profile) {
  const char *name = optionText(pass, &advisorOption);
  if (strcmp(name, "none") == 0)
    return true;
  if (!data->advisor)
    return fail(nowhere, "ai-advisor: out of memory");
  AdvisorError error;
  *profile = advisorProfile(data->advisor, name, &error);
  return *profile || fail(nowhere, "ai-advisor: %s", error.message);
}

static bool readPrecision(const PassData *data, const PassInstance *pass, MlirLocation nowhere,
                          DriverOptions *options) {
  static const char *const types[] = {"f32", "bf16", "int8", "int4"};
  const char *weights = options->enabled[PassNarrow] ? optionText(pass, &narrowOption) : "f32";
  const char *precision = options->enabled[PassPrecision] ? optionText(pass, &lowerOption) : "f32";
  if (data->combined) {
    weights = optionText(pass, &weightsOption);
    precision = optionText(pass, &precisionOption);
  }
  for (int i = 0; i < COUNT_OF(types); i++)
    if (strcmp(weights, types[i]) == 0)
      options->rules.weightBits = 32 >> i;
  if (options->rules.weightBits == 0)
    return fail(nowhere, "weights: '%s' is not f32, bf16, int8 or int4", weights);
  options->enabled[PassNarrow] = options->rules.weightBits < 32;
  options->enabled[PassPrecision] = strcmp(precision, "bf16") == 0;
  if (!options->enabled[PassPrecision] && strcmp(precision, "f32") != 0)
    return fail(nowhere, "precision: '%s' is not f32 or bf16", precision);
  return (!options->enabled[PassNarrow] && !options->enabled[PassPrecision]) ||
         options->rules.fpMode != FpStrict ||
         fail(nowhere,
              "fp-mode=strict keeps every bit, so it excludes weights=%s with precision=%s",
              weights, precision);
}

static bool readOptions(const PassSpec *spec, const PassInstance *pass, MlirContext context,
                        DriverOptions *options) {
  const PassData *data = spec->data;
  MlirLocation nowhere = mlirLocationUnknownGet(context);
  *options = (DriverOptions){.rules = {.maxConstantGrowth = optionReal(pass, &growthOption),
                                       .eraseFusedClamps = optionBool(pass, &eraseClampsOption),
                                       .combined = data->combined},
                             .minProfit = optionReal(pass, &minProfitOption),
                             .maxRewrites = optionInteger(pass, &maxRewritesOption)};
  if (data->combined)
    for (int i = 0; i < COUNT_OF(toggles); i++)
      options->enabled[i] = optionBool(pass, &toggles[i]);
  else
    options->enabled[data->only] = true;

  if (isnan(options->minProfit) || options->minProfit < 0)
    return fail(nowhere, "min-profit: %g is not a ratio of 0 or more", options->minProfit);
  if (isnan(options->rules.maxConstantGrowth) || options->rules.maxConstantGrowth < 0)
    return fail(nowhere, "max-constant-growth: %g is not a factor of 0 or more",
                options->rules.maxConstantGrowth);
  if (options->maxRewrites < -1)
    return fail(nowhere, "max-rewrites: %lld is neither a count nor -1 (no limit)",
                (long long)options->maxRewrites);
  if (!readFpMode(pass, context, &options->rules.fpMode) ||
      !readPrecision(data, pass, nowhere, options) ||
      !readProfile(data, pass, nowhere, &options->profile))
    return false;
  options->rules.advised = options->profile != NULL;
  return true;
}

static json_t *optionJson(const PassInstance *pass, const OptionSpec *option) {
  switch (option->kind) {
  case OptionBool:
    return json_boolean(optionBool(pass, option));
  case OptionInteger:
    return json_integer(optionInteger(pass, option));
  case OptionReal:
    return json_real(optionReal(pass, option));
  default:
    return json_string(optionText(pass, option));
  }
}

static bool writeReport(const PassSpec *spec, PassInstance *pass, MlirOperation root,
                        json_t *decisions) {
  json_t *options = json_object();
  for (const OptionSpec *const *option = spec->options; *option; option++) {
    json_t *value = optionJson(pass, *option);
    json_object_set_new(options, (*option)->name, value ? value : json_null());
  }
  bool written =
      reportWrite(hostPassState(pass), optionText(pass, &reportOption), root, options, decisions);
  json_decref(options);
  return written;
}

static bool prepare(const PassSpec *spec, PassInstance *pass, MlirContext context) {
  DriverOptions options;
  const char *report = optionText(pass, &reportOption);
  return readOptions(spec, pass, context, &options) &&
         (!*report || reportCheckPath(report, context));
}

typedef struct {
  DriverOptions options;
  json_t *decisions; // NULL if nobody reads them
  bool debug, failed;
} Run;

// func.func, or its like in another dialect.
static bool isFunction(MlirOperation op) {
  MlirAttribute name = opAttribute(op, "sym_name");
  return !mlirAttributeIsNull(name) && mlirAttributeIsAString(name) &&
         !mlirAttributeIsNull(opAttribute(op, "function_type"));
}

static MlirWalkResult rewriteIfFunction(MlirOperation op, void *data) {
  Run *run = data;
  if (!isFunction(op))
    return MlirWalkResultAdvance;
  DecisionLog log = run->decisions ? logOpen(op) : (DecisionLog){0};
  run->failed = !rewriteFunction(op, &run->options, run->decisions ? &log : NULL);
  if (run->decisions)
    logClose(&log, run->decisions, run->debug);
  return run->failed ? MlirWalkResultInterrupt : MlirWalkResultSkip;
}

static bool runPass(const PassSpec *spec, PassInstance *pass, MlirOperation root) {
  Run run = {.debug = optionBool(pass, &debugOption)};
  if (!readOptions(spec, pass, mlirOperationGetContext(root), &run.options) ||
      !isWithinNesting(root))
    return false;
  bool reported = *optionText(pass, &reportOption) != '\0';
  run.decisions = reported || run.debug ? json_array() : NULL;
  mlirOperationWalk(root, rewriteIfFunction, &run, MlirWalkPreOrder);
  bool succeeded = !run.failed && (!reported || writeReport(spec, pass, root, run.decisions));
  json_decref(run.decisions);
  return succeeded;
}

// Rewrites create only ops of dialects that the function already uses.
static void addNoDialects(MlirDialectRegistry registry) { (void)registry; }

static PassSpec specOf(const char *name, const char *summary, const OptionSpec *const *options,
                       const PassData *data) {
  return (PassSpec){.name = name,
                    .summary = summary,
                    .options = options,
                    .addDialects = addNoDialects,
                    .prepare = prepare,
                    .run = runPass,
                    .createState = reportCreate,
                    .destroyState = reportDestroy,
                    .data = data};
}

void registerRewritePasses(void) {
  static const OptionSpec *const *const options[RewritePassCount] = {
      [PassConstants] = foldOptions,    [PassAlgebraic] = foldOptions,
      [PassLinear] = growingOptions,    [PassPadding] = fuseOptions,
      [PassTranspose] = fuseOptions,    [PassFanout] = clampOptions,
      [PassActivations] = clampOptions, [PassConcat] = growingOptions,
      [PassAttention] = foldOptions,    [PassQuantization] = fuseOptions,
      [PassNarrow] = narrowOptions,     [PassPrecision] = lowerOptions,
      [PassExpand] = expandOptions};
  // Written once, here; MLIR's registry refers to them for as long as the process lives.
  static PassData data[RewritePassCount + 1];
  static PassSpec specs[RewritePassCount + 1];
  if (specs[0].name)
    return;
  Advisor *advisor = advisorCreate();
  for (int i = 0; i < RewritePassCount; i++) {
    data[i] = (PassData){.advisor = advisor, .only = (RewritePass)i};
    specs[i] = specOf(rewritePasses[i].name, rewritePasses[i].summary, options[i], &data[i]);
  }
  data[RewritePassCount] = (PassData){.advisor = advisor, .combined = true};
  specs[RewritePassCount] = specOf("tosa-opt", "Run all TensorMorph rewrites to a fixed point",
                                   combinedOptions, &data[RewritePassCount]);
  for (int i = 0; i < COUNT_OF(specs); i++)
    hostRegisterPass(&specs[i]);
}
