#include "plugin/rules/table.h"

const RuleEntry ruleTable[] = {
#define RULE(rule, pass, stage) {&(rule), pass, stage},
#include "plugin/rules/table.def"
#undef RULE
};

const int ruleTableSize = COUNT_OF(ruleTable);

const PassInfo rewritePasses[RewritePassCount] = {
    [PassConstants] = {.name = "tensormorph-fold-constants",
                       .summary = "Evaluate constant subgraphs"},
    [PassAlgebraic] = {.name = "tensormorph-fold-algebraic",
                       .summary = "Remove identities and collapse chains"},
    [PassLinear] = {"tensormorph-fuse-linear", "Fold add, sub and mul into weights and bias", true,
                    CandidateLinear},
    [PassPadding] = {"tensormorph-fuse-padding", "Fold pad into attributes", true,
                     CandidatePadding},
    [PassTranspose] = {"tensormorph-fuse-transpose",
                       "Move transposes into weights, through ops and into each other", true,
                       CandidateTranspose},
    [PassFanout] = {"tensormorph-fuse-fanout", "Clone an anchor for a user that it can absorb",
                    true, CandidateFanout},
    [PassActivations] = {"tensormorph-fuse-activations",
                         "Fuse clamps into the attributes of their anchors", true,
                         CandidateActivation},
    [PassConcat] = {"tensormorph-sink-concat", "Put one op after a concat for many before it", true,
                    CandidateConcat},
    [PassAttention] = {.name = "tensormorph-fuse-attention",
                       .summary = "Mark attention, to run as one kernel"},
    [PassQuantization] = {"tensormorph-fold-quantization",
                          "Turn float ops between quantize and dequantize into integer ops", true,
                          CandidatePrecision},
    [PassNarrow] = {"tensormorph-narrow-weights",
                    "Round weights to bf16, or to blocks of int8 or int4", true,
                    CandidatePrecision},
    [PassPrecision] = {"tensormorph-lower-precision", "Multiply in bf16, and sum in f32", true,
                       CandidatePrecision},
    [PassExpand] = {.name = "tensormorph-expand-activations",
                    .summary = "Turn fused attributes back into tosa.clamp"},
};
