// Which rule belongs to which pass, and when it runs.
#ifndef TENSORMORPH_RULES_TABLE_H
#define TENSORMORPH_RULES_TABLE_H

#include "plugin/rules/rule.h"

typedef enum {
  PassConstants,
  PassAlgebraic,
  PassLinear,
  PassPadding,
  PassTranspose,
  PassFanout,
  PassActivations,
  PassConcat,
  PassAttention,
  PassQuantization,
  PassNarrow, // this and the next are on in tosa-opt only if its options name a narrower type
  PassPrecision,
  PassExpand, // the only one that is no part of tosa-opt
} RewritePass;

enum { RewritePassCount = PassExpand + 1 };

// Each stage is one sweep over the graph. The local rules also clean up after all others. The
// stages from StageFanout on wait until the earlier ones have nothing left to do.
typedef enum {
  StageQuantization, // before folding makes floats of its constants
  StageLocal,
  StageLinear,
  StageChains,
  StageRegions,
  StageBaking,
  StageReshapes,
  StageBounds,
  StageActivations,
  StageFanout,
  StageConcat,
  StageDuplicates,
  StageAttention,
  StageNarrowing, // last, since no other rule can change such weights
} Stage;

enum { StageCount = StageNarrowing + 1 };

typedef struct {
  const Rule *rule;
  RewritePass pass;
  Stage stage;
} RuleEntry;

// The lines of table.def.
extern const RuleEntry ruleTable[];
extern const int ruleTableSize;

typedef struct {
  const char *name;
  const char *summary;
  bool structural; // its rewrites are scored, and may be vetoed
  CandidateFamily family;
} PassInfo;

extern const PassInfo rewritePasses[RewritePassCount];

#endif
