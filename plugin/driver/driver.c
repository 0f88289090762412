// A round is one sweep for each stage, in program order; rounds repeat until one changes nothing.
// What a rewrite touches is visited again at once, so the number of rounds does not grow with the
// graph's depth. The stock folders never run.
#include "plugin/driver/driver.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/resources.h"
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <stdlib.h>

// Beyond this a rewrite keeps one location, or merging a long chain would take quadratic time.
enum { MaxFusedLocations = 32 };

// No graph needs this many rewrites for each op. Two rules that undid each other would.
enum { RewritesPerOp = 100 };

typedef struct {
  MlirOperation op;
  OpKind kind;
} Node;

typedef struct {
  MlirOperation function;
  const DriverOptions *options;
  DecisionLog *log;
  jmp_buf outOfMemory;
  Arena scratch, sweep, lasting;
  Rewriter rewriter;
  char blobPrefix[64];

  LIST_OF(RuleEntry) rules;
  LIST_OF(Node) nodes; // the known ops other than constants, in program order
  bool nodesAreStale;
  PointerMap judged;
  int64_t applied, limit;
} Driver;

static void selectRules(Driver *driver) {
  for (int i = 0; i < ruleTableSize; i++) {
    bool wanted = driver->options->enabled[ruleTable[i].pass];
    for (int j = 0; wanted && j < driver->rules.count; j++)
      wanted = driver->rules.items[j].rule != ruleTable[i].rule;
    if (wanted)
      LIST_PUSH(&driver->lasting, driver->rules, ruleTable[i]);
  }
}

// In a block that nothing reaches, an op may use its own result.
static bool isUnreachable(MlirBlock block) {
  return !mlirBlockEqual(block, mlirRegionGetFirstBlock(mlirBlockGetParentRegion(block))) &&
         mlirBlockGetNumPredecessors(block) == 0;
}

typedef LIST_OF(MlirBlock) BlockList;

static void addBlocksOf(Arena *arena, MlirOperation op, BlockList *blocks) {
  for (MlirRegion region = mlirOperationGetFirstRegion(op); !mlirRegionIsNull(region);
       region = mlirRegionGetNextInOperation(region))
    for (MlirBlock block = mlirRegionGetFirstBlock(region); !mlirBlockIsNull(block);
         block = mlirBlockGetNextInRegion(block))
      if (!isUnreachable(block))
        LIST_PUSH(arena, *blocks, block);
}

// Rules count a constant's users, so a block's ops for one large constant become one op.
static void mergeIfRepeated(Driver *driver, PointerMap *positions, OpList *seen, MlirOperation op) {
  Constant constant;
  if (!storedConstantOf(opResult(op), &constant) || constantBytes(&constant) <= SmallConstantBytes)
    return;
  const void *key = constantAttribute(op).ptr;
  int position = pointerMapGet(positions, key);
  assert(position < seen->count);
  if (position >= 0 && inSameBlock(seen->items[position], op)) {
    mlirValueReplaceAllUsesOfWith(opResult(op), opResult(seen->items[position]));
    mlirOperationDestroy(op);
    return;
  }
  pointerMapSet(&driver->sweep, positions, key, seen->count);
  LIST_PUSH(&driver->sweep, *seen, op);
}

static void mergeConstants(Driver *driver) {
  OpList constants = collectOps(&driver->sweep, driver->function, "tosa.const"), seen = {0};
  PointerMap positions = {0};
  for (int i = 0; i < constants.count; i++)
    mergeIfRepeated(driver, &positions, &seen, constants.items[i]);
}

// Also erases dead ops, which would count as users.
static void collectNodes(Driver *driver) {
  BlockList blocks = {0};
  driver->nodes.count = 0;
  addBlocksOf(&driver->sweep, driver->function, &blocks);
  for (int i = 0; i < blocks.count; i++) {
    MlirOperation next = mlirBlockGetFirstOperation(blocks.items[i]);
    while (!mlirOperationIsNull(next)) {
      Node node = {next, opKind(next)};
      next = mlirOperationGetNextInBlock(next);
      if (node.kind == OpUnknown)
        addBlocksOf(&driver->sweep, node.op, &blocks);
      else if (isUnused(opResult(node.op)))
        eraseOp(&driver->rewriter, node.op);
      else if (opKindTraits(node.kind) & TraitAnyComputation)
        LIST_PUSH(&driver->lasting, driver->nodes, node);
    }
  }
  driver->nodesAreStale = driver->rewriter.erased.count > 0;
}

static void record(Driver *driver, Decision *decision, Verdict verdict, const char *reason) {
  decision->verdict = verdict;
  decision->reason = reason;
  if (driver->log)
    logDecision(driver->log, &driver->scratch, decision);
}

// The anchor's location comes first: it is the one that a reader is shown.
static MlirLocation fusedLocation(const Sketch *sketch) {
  MlirLocation parts[MaxFusedLocations + 1] = {mlirOperationGetLocation(sketch->anchor)};
  unsigned total = 0;
  for (int i = 0; i < sketch->removed.count; i++) {
    MlirLocation part = sketch->removed.items[i].location;
    total += mlirLocationIsAFused(part) ? mlirLocationFusedGetNumLocations(part) + 1 : 1;
    if (total > MaxFusedLocations)
      return parts[0];
    parts[i + 1] = part;
  }
  return mlirLocationFusedGet(mlirOperationGetContext(sketch->anchor), sketch->removed.count + 1,
                              parts, mlirAttributeGetNull());
}

static bool tryRule(Driver *driver, const RuleEntry *entry, Node node) {
  const DriverOptions *options = driver->options;
  const Rule *rule = entry->rule;
  Matcher matcher = {.root = node.op,
                     .kind = node.kind,
                     .options = &options->rules,
                     .scratch = &driver->scratch,
                     .sweep = &driver->sweep,
                     .judged = &driver->judged};
  void *match = arenaZeroed(&driver->scratch, 1, rule->matchSize);
  Decision decision = {.entry = entry,
                       .location = mlirOperationGetLocation(node.op),
                       .score = NAN,
                       .threshold = NAN};
  bool matched = rule->match(&matcher, match);
  if (matched && matcher.needs > options->rules.fpMode)
    matched = refuse(&matcher, matcher.needs == FpFinite
                                   ? "wrong for NaN or infinity, so it needs fp-mode=finite"
                                   : "not bit-exact, so it needs fp-mode=relaxed");
  if (!matched) {
    if (matcher.reason)
      record(driver, &decision, VerdictRefused, matcher.reason);
    return false;
  }

  Sketch sketch = {.arena = &driver->scratch, .anchor = node.op};
  FeatureVector features;
  const PassInfo *pass = &rewritePasses[entry->pass];
  decision.sketch = &sketch;
  if (rule->describe)
    rule->describe(match, &sketch);
  if (pass->structural && rule->describe && !sketch.unscored && (options->profile || driver->log)) {
    features = sketchFeatures(&sketch, pass->family, rule->name);
    decision.features = &features;
    if (options->profile && advisorKnows(options->profile, pass->family)) {
      Advice advice = advisorJudge(options->profile, pass->family, &features, options->minProfit);
      decision.score = advice.score;
      decision.threshold = options->minProfit;
      if (advice.vetoed) {
        record(driver, &decision, VerdictVetoed, "the predicted profit is below min-profit");
        return false;
      }
    }
  }

  Rewriter *rewriter = &driver->rewriter;
  rewriter->at = builderBefore(node.op);
  rewriter->at.location = fusedLocation(&sketch);
  rewriter->journal = driver->log && !rule->describe ? &sketch : NULL;
  rule->build(match, rewriter);
  eraseDeadOps(rewriter);
  rewriter->journal = NULL;
  record(driver, &decision, VerdictApplied, rule->summary);
  return true;
}

static void visit(Driver *driver, Node node, Stage stage, bool cleanUp) {
  int traits = opKindTraits(node.kind);
  for (int i = 0; i < driver->rules.count && driver->applied < driver->limit; i++) {
    const RuleEntry *entry = &driver->rules.items[i];
    bool due = entry->stage == stage || (cleanUp && entry->stage == StageLocal);
    if (!due || !(entry->rule->roots & traits) || isErased(node.op))
      continue;
    bool applied = tryRule(driver, entry, node);
    arenaReset(&driver->scratch);
    if (applied) {
      driver->applied++;
      return;
    }
  }
}

static void sweep(Driver *driver, Stage stage) {
  int roots = 0;
  for (int i = 0; i < driver->rules.count; i++)
    if (driver->rules.items[i].stage == stage)
      roots |= driver->rules.items[i].rule->roots;
  if (!roots)
    return;
  if (driver->nodesAreStale)
    collectNodes(driver);
  int64_t before = driver->applied;
  OpList *touched = &driver->rewriter.touched;
  for (int i = 0; i < driver->nodes.count; i++) {
    if (i + PrefetchDistance < driver->nodes.count)
      prefetchOp(driver->nodes.items[i + PrefetchDistance].op);
    if (!(opKindTraits(driver->nodes.items[i].kind) & roots))
      continue;
    visit(driver, driver->nodes.items[i], stage, false);
    while (touched->count > 0) {
      MlirOperation op = touched->items[--touched->count];
      if (!isErased(op))
        visit(driver, (Node){op, opKind(op)}, stage, true);
    }
  }
  driver->nodesAreStale |= driver->applied > before;
  destroyErasedOps(&driver->rewriter);
  driver->judged = (PointerMap){0};
  arenaReset(&driver->sweep);
}

static void runRounds(Driver *driver) {
  selectRules(driver);
  if (driver->rules.count == 0)
    return;
  mergeConstants(driver);
  collectNodes(driver);
  int64_t safeLimit = RewritesPerOp * (driver->nodes.count + INT64_C(10));
  int64_t wanted = driver->options->maxRewrites;
  driver->limit = wanted >= 0 && wanted < safeLimit ? wanted : safeLimit;
  for (int64_t before = -1; driver->applied > before && driver->applied < driver->limit;) {
    before = driver->applied;
    if (driver->log)
      logNewRound(driver->log);
    for (int stage = 0; stage < StageCount && (stage < StageFanout || driver->applied == before);
         stage++)
      sweep(driver, (Stage)stage);
  }
  if (driver->log && driver->applied == driver->limit)
    logNewRound(driver->log); // the round was cut short
  if (driver->applied == safeLimit)
    hostEmitWarning(mlirOperationGetLocation(driver->function),
                    "the rewrites did not settle; the result is correct but may not be final");
}

// Blobs are named after their function, so that their names do not depend on the order of threads.
static void nameBlobs(Driver *driver) {
  MlirStringRef name = mlirStringAttrGetValue(opAttribute(driver->function, "sym_name"));
  int length = snprintf(driver->blobPrefix, sizeof driver->blobPrefix, "tensormorph_%.*s",
                        name.length < 48 ? (int)name.length : 48, name.data);
  for (int i = 0; i < length; i++)
    if (!isalnum((unsigned char)driver->blobPrefix[i]))
      driver->blobPrefix[i] = '_';
}

static bool runGuarded(Driver *driver) {
  if (setjmp(driver->outOfMemory))
    return false;
  runRounds(driver);
  return true;
}

bool rewriteFunction(MlirOperation function, const DriverOptions *options, DecisionLog *log) {
  Driver driver = {.function = function, .options = options, .log = log};
  driver.scratch = driver.sweep = driver.lasting = (Arena){.outOfMemory = &driver.outOfMemory};
  driver.rewriter = (Rewriter){
      .scratch = &driver.scratch, .lasting = &driver.lasting, .blobPrefix = driver.blobPrefix};
  nameBlobs(&driver);
  bool finished = runGuarded(&driver);
  destroyErasedOps(&driver.rewriter);
  arenaClear(&driver.scratch);
  arenaClear(&driver.sweep);
  arenaClear(&driver.lasting);
  return finished || fail(mlirOperationGetLocation(function), "out of memory while rewriting");
}
