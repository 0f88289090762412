// Counts the work of one op as TOSA spells it, whatever a back end makes of it.
// A count that depends on an unknown dimension is NaN.
#ifndef TENSORMORPH_FEATURES_WORK_H
#define TENSORMORPH_FEATURES_WORK_H

#include "features/candidate.h"

typedef enum {
  WorkElementwise,
  WorkActivation,
  WorkTranscendental,
  WorkConvolution,
  WorkDepthwise,
  WorkMatmul,
  WorkPool,
  WorkReduction,
  WorkConcat,
  WorkCopy,
  WorkNone, // constants and reshapes
} WorkKind;

typedef struct {
  double height;
  double width;
} WorkWindow;

WorkKind workKind(const CandidateOp *op);

// Whether the op is a convolution, matmul or pool.
bool workIsAnchor(const CandidateOp *op);

// Operand `index`, or a tensor of unknown shape if the op has no such operand.
const CandidateTensor *workOperand(const CandidateOp *op, size_t index);

// A negative axis counts from the end.
double workDimension(const CandidateTensor *tensor, int axis);

double workTensorBytes(const CandidateTensor *tensor);

// `candidate` supplies the window of a pool.
WorkWindow workWindow(const CandidateOp *op, const Candidate *candidate);

// The input elements that go into one output element.
double workReductionLength(const CandidateOp *op, const Candidate *candidate);

double workFlops(const CandidateOp *op, const Candidate *candidate);

// Bytes read and written.
double workBytes(const CandidateOp *op);

#endif
