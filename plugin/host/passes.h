// Passes and their options, described in C and registered with MLIR by passes.cpp.
#ifndef TENSORMORPH_HOST_PASSES_H
#define TENSORMORPH_HOST_PASSES_H

#include <mlir-c/IR.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { OptionBool, OptionInteger, OptionReal, OptionText } OptionKind;

typedef struct {
  const char *name;
  OptionKind kind;
  const char *fallback; // the default, spelled as on the command line
  const char *help;
} OptionSpec;

// One pass in a pipeline, with its option values.
typedef struct PassInstance PassInstance;

typedef struct PassSpec {
  const char *name;
  const char *summary;
  const OptionSpec *const *options;                  // ends with NULL
  void (*addDialects)(MlirDialectRegistry registry); // optional
  // Optional. Runs once before the pipeline does; reports an error and returns false to stop it.
  bool (*prepare)(const struct PassSpec *spec, PassInstance *pass, MlirContext context);
  // Runs on any op, possibly on several threads at once. Reports an error and returns false to
  // fail.
  bool (*run)(const struct PassSpec *spec, PassInstance *pass, MlirOperation root);
  // Optional. State that the copies of one pass on different threads share.
  void *(*createState)(void);
  void (*destroyState)(void *state);
  const void *data;
} PassSpec;

// The spec must outlive the process's pass registry.
void hostRegisterPass(const PassSpec *spec);

// An option that the pass does not take reads as its default.
bool optionBool(const PassInstance *pass, const OptionSpec *option);
int64_t optionInteger(const PassInstance *pass, const OptionSpec *option);
double optionReal(const PassInstance *pass, const OptionSpec *option);
const char *optionText(const PassInstance *pass, const OptionSpec *option);

void *hostPassState(const PassInstance *pass);

// Runs stock passes, given as a comma-separated list, from within a pass. The pass's addDialects
// must have given the same list to hostAddPipelineDialects.
bool hostRunPipeline(PassInstance *pass, MlirOperation root, const char *pipeline);
void hostAddPipelineDialects(MlirDialectRegistry registry, const char *pipeline);

#ifdef __cplusplus
}
#endif
#endif
