// A candidate rewrite as plain data: what the advisor may know about it.
// The caller owns every pointer. A zeroed field means "none".
#ifndef TENSORMORPH_FEATURES_CANDIDATE_H
#define TENSORMORPH_FEATURES_CANDIDATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The kinds of structural rewrite. Algebra and constant folding are never scored.
typedef enum {
  CandidateLinear,
  CandidatePadding,
  CandidateTranspose,
  CandidateActivation,
  CandidateFanout,
  CandidateConcat,
  CandidatePrecision, // the only one that a profile may lack
} CandidateFamily;

enum { CandidateFamilyCount = CandidatePrecision + 1, CandidateMaxRank = 6 };

typedef struct {
  int rank;                       // negative, or above CandidateMaxRank: the shape is unknown
  int64_t dims[CandidateMaxRank]; // negative: unknown
  int elementBits;                // 0 for what is not data, such as a !tosa.shape
} CandidateTensor;

// Constant ops may be listed or left out; they count for nothing.
typedef struct {
  const char *name; // "tosa.conv2d"; need not end in NUL
  size_t nameLength;
  const CandidateTensor *operands; // in the op's own order
  size_t operandCount;
  CandidateTensor result;
} CandidateOp;

typedef struct {
  CandidateFamily family;
  const char *rule;

  // The op that absorbs the others, as it is before the rewrite: a convolution, matmul or pool.
  // Without one, the concat or transpose that the rewrite is about, or NULL.
  const CandidateOp *anchor;
  int64_t kernel[2];   // a pool's window; a convolution's is read from its weights
  int64_t stride[2];   // along height and width
  int64_t dilation[2]; // along height and width
  int users;           // ops that read the anchor's result
  int pointwiseUsers;  // those that are elementwise and read nothing else but constants
  bool feedsAnchor;    // the absorbed ops stand before the anchor, not after it
  bool hasActivation;  // the anchor is already clamped; a clamp among the ops is seen anyway

  int newInputBits, newWeightBits; // of the anchor's factors, if the rewrite changes them

  // An anchor that is rebuilt stands in both lists; one that is cloned, only in `added`.
  const CandidateOp *removed;
  size_t removedCount;
  const CandidateOp *added;
  size_t addedCount;
} Candidate;

// "linear", "padding", "transpose", "activation", "fanout", "concat" or "precision".
const char *candidateFamilyName(CandidateFamily family);

#endif
