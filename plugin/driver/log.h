// The decision log of one function, and the report that gathers the logs of a pass.
#ifndef TENSORMORPH_DRIVER_LOG_H
#define TENSORMORPH_DRIVER_LOG_H

#include "plugin/rules/table.h"
#include <jansson.h>

typedef enum { VerdictApplied, VerdictVetoed, VerdictRefused } Verdict;

typedef struct {
  const RuleEntry *entry;
  MlirLocation location;
  Verdict verdict;
  const char *reason;
  const Sketch *sketch;          // NULL if the match failed
  const FeatureVector *features; // NULL unless the rewrite is structural
  double score, threshold;       // NaN without an advisor
} Decision;

// Vetoes and refusals are met again in every round. Only those of the last round are kept: they
// hold for the final graph, and each stands once.
typedef struct {
  MlirAttribute function; // its name
  json_t *applied, *declined;
} DecisionLog;

DecisionLog logOpen(MlirOperation function);
void logDecision(DecisionLog *log, Arena *scratch, const Decision *decision);
void logNewRound(DecisionLog *log);

// Appends the decisions to `decisions` and frees the log. With `debug`, prints the scored ones.
void logClose(DecisionLog *log, json_t *decisions, bool debug);

// Shared by the copies of a pass that run on different functions.
typedef struct Report Report;
void *reportCreate(void);
void reportDestroy(void *report);

// Adds the decisions made under `root` and writes all so far. Reports an error if it cannot.
bool reportWrite(Report *report, const char *path, MlirOperation root, json_t *options,
                 json_t *decisions);

// Fails early, with an error, if the report could not be written. An existing file is kept.
bool reportCheckPath(const char *path, MlirContext context);

#endif
