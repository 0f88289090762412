#include "plugin/driver/log.h"

#include "plugin/support/text.h"
#include <inttypes.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <pthread.h>
#include <stdlib.h>

enum { ReportVersion = 1 };

// Where an entry keeps its line for debug-ai until the log closes.
static const char debugKey[] = "debug";

static json_t *takeText(Text *text) {
  json_t *string = json_string(textString(text));
  textFree(text);
  return string;
}

// Names that are not UTF-8 fall back to MLIR's own escaped spelling, here and for locations.
static json_t *nameJson(MlirAttribute name) {
  MlirStringRef raw = mlirStringAttrGetValue(name);
  json_t *string = json_stringn(raw.data, raw.length);
  if (string)
    return string;
  Text text = {0};
  mlirAttributePrint(name, textAppendCallback, &text);
  return takeText(&text);
}

static json_t *locationJson(Arena *arena, MlirLocation location) {
  Text text = {0};
  describeLocation(arena, location, &text);
  json_t *string = json_stringn(textString(&text), text.length);
  textFree(&text);
  if (string)
    return string;
  mlirLocationPrint(location, textAppendCallback, &text);
  return takeText(&text);
}

// Each op as "tosa.mul 1x56x56x64xf32".
static json_t *opsJson(const SketchOp *ops, int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++) {
    const Shape *shape = &ops[i].result.shape;
    Text text = {0};
    textFormat(&text, "%s %s", ops[i].name, shape->rank < 0 ? "*" : "");
    for (int axis = 0; axis < shape->rank; axis++)
      if (shape->sizes[axis] == DynamicSize)
        textFormat(&text, "?x");
      else
        textFormat(&text, "%" PRId64 "x", shape->sizes[axis]);
    if (shape->rank >= 0)
      mlirTypePrint(ops[i].result.elementType, textAppendCallback, &text);
    json_array_append_new(list, takeText(&text));
  }
  return list;
}

static json_t *numberJson(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *featuresJson(const FeatureVector *features) {
  json_t *object = json_object();
  for (int i = 0; features && i < FeatureCount; i++)
    json_object_set_new(object, featureName((Feature)i), numberJson(features->values[i]));
  return object;
}

static json_t *debugLine(const Decision *decision, const json_t *location, const char *verdict) {
  char features[256];
  featuresSummarize(decision->features, features, sizeof features);
  Text text = {0};
  textFormat(&text, "%s: %s %s ", json_string_value(location), decision->entry->rule->name,
             features);
  if (isnan(decision->score))
    textFormat(&text, "score=none threshold=none %s\n", verdict);
  else
    textFormat(&text, "score=%.3f threshold=%g %s\n", decision->score, decision->threshold,
               verdict);
  return takeText(&text);
}

DecisionLog logOpen(MlirOperation function) {
  return (DecisionLog){opAttribute(function, "sym_name"), json_array(), json_array()};
}

void logDecision(DecisionLog *log, Arena *scratch, const Decision *decision) {
  static const char *const verdicts[] = {"applied", "vetoed", "refused"};
  const PassInfo *pass = &rewritePasses[decision->entry->pass];
  const Sketch *sketch = decision->sketch ? decision->sketch : &(Sketch){0};
  json_t *location = locationJson(scratch, decision->location);
  const char *verdict = verdicts[decision->verdict];
  json_t *entry = json_pack(
      "{so so ss ss ss? ss ss so so so so so so*}", "function", nameJson(log->function), "location",
      location, "pass", pass->name, "rule", decision->entry->rule->name, "family",
      pass->structural ? candidateFamilyName(pass->family) : NULL, "verdict", verdict, "reason",
      decision->reason, "removed", opsJson(sketch->removed.items, sketch->removed.count), "added",
      opsJson(sketch->added.items, sketch->added.count), "features",
      featuresJson(decision->features), "score", numberJson(decision->score), "threshold",
      numberJson(decision->threshold), debugKey,
      decision->features ? debugLine(decision, location, verdict) : NULL);
  json_array_append_new(decision->verdict == VerdictApplied ? log->applied : log->declined, entry);
}

void logNewRound(DecisionLog *log) { json_array_clear(log->declined); }

void logClose(DecisionLog *log, json_t *decisions, bool debug) {
  json_array_extend(log->applied, log->declined);
  Text lines = {0};
  for (size_t i = 0; i < json_array_size(log->applied); i++) {
    json_t *entry = json_array_get(log->applied, i);
    const json_t *line = json_object_get(entry, debugKey);
    if (line && debug)
      textAppend(&lines, json_string_value(line), json_string_length(line));
    json_object_del(entry, debugKey);
  }
  fputs(textString(&lines), stderr); // in one piece, as other threads print too
  textFree(&lines);
  json_array_extend(decisions, log->applied);
  json_decref(log->applied);
  json_decref(log->declined);
}

struct Report {
  pthread_mutex_t lock;
  json_t *runs; // at each root's position in its block, the decisions made under it
};

void *reportCreate(void) {
  Report *report = malloc(sizeof *report);
  if (report)
    *report = (Report){PTHREAD_MUTEX_INITIALIZER, json_array()};
  return report;
}

void reportDestroy(void *report) {
  if (report)
    json_decref(((Report *)report)->runs);
  free(report);
}

static size_t positionInBlock(MlirOperation op) {
  size_t position = 0;
  MlirBlock block = mlirOperationGetBlock(op);
  if (!mlirBlockIsNull(block))
    for (MlirOperation other = mlirBlockGetFirstOperation(block); !mlirOperationEqual(other, op);
         other = mlirOperationGetNextInBlock(other))
      position++;
  return position;
}

bool reportCheckPath(const char *path, MlirContext context) {
  FILE *file = fopen(path, "a");
  return (file && fclose(file) == 0) ||
         failToWrite(mlirLocationUnknownGet(context), "report", path);
}

bool reportWrite(Report *report, const char *path, MlirOperation root, json_t *options,
                 json_t *decisions) {
  if (!report)
    return fail(mlirOperationGetLocation(root), "report: out of memory");
  // Threads finish in any order; the report follows the module.
  size_t position = positionInBlock(root);
  pthread_mutex_lock(&report->lock);
  for (size_t i = json_array_size(report->runs); i <= position; i++)
    json_array_append_new(report->runs, json_array());
  json_array_extend(json_array_get(report->runs, position), decisions);
  json_t *all = json_array();
  for (size_t i = 0; i < json_array_size(report->runs); i++)
    json_array_extend(all, json_array_get(report->runs, i));
  json_t *document =
      json_pack("{ss si si sO so}", "format", "tensormorph-report", "version", ReportVersion,
                "feature_set", FeatureSetVersion, "options", options, "decisions", all);
  bool written = (document && json_dump_file(document, path, JSON_INDENT(1)) == 0) ||
                 failToWrite(mlirLocationUnknownGet(mlirOperationGetContext(root)), "report", path);
  json_decref(document);
  pthread_mutex_unlock(&report->lock);
  return written;
}
