#include "features/candidate.h"

const char *candidateFamilyName(CandidateFamily family) {
  static const char *const names[CandidateFamilyCount] = {
      [CandidateLinear] = "linear",       [CandidatePadding] = "padding",
      [CandidateTranspose] = "transpose", [CandidateActivation] = "activation",
      [CandidateFanout] = "fanout",       [CandidateConcat] = "concat",
      [CandidatePrecision] = "precision",
  };
  return names[family];
}
