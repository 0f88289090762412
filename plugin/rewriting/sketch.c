#include "plugin/rewriting/sketch.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include <string.h>

// Counting stops here, so that the cost of a feature does not grow with the graph.
enum { MaxCountedUsers = 64 };

Tensor sketchTensor(MlirValue value) {
  Tensor tensor;
  return tensorOf(value, &tensor) ? tensor : (Tensor){.shape.rank = -1};
}

static SketchOp sketchOp(Arena *arena, MlirOperation op) {
  SketchOp sketched = {opName(op), mlirOperationGetLocation(op), sketchTensor(opResult(op)),
                       ARENA_NEW(arena, Tensor, opOperandCount(op)), opOperandCount(op)};
  for (int i = 0; i < sketched.operandCount; i++)
    sketched.operands[i] = sketchTensor(opOperand(op, i));
  return sketched;
}

void sketchRemoves(Sketch *sketch, MlirOperation op) {
  LIST_PUSH(sketch->arena, sketch->removed, sketchOp(sketch->arena, op));
}

SketchOp *sketchAddsCopy(Sketch *sketch, MlirOperation op) {
  LIST_PUSH(sketch->arena, sketch->added, sketchOp(sketch->arena, op));
  return &sketch->added.items[sketch->added.count - 1];
}

SketchOp *sketchChanges(Sketch *sketch, MlirOperation op) {
  sketchRemoves(sketch, op);
  return sketchAddsCopy(sketch, op);
}

SketchOp *sketchAdds(Sketch *sketch, OpKind kind, const Tensor *result, int operandCount) {
  SketchOp op = {.name = opKindName(kind),
                 .result = *result,
                 .operands = ARENA_NEW(sketch->arena, Tensor, operandCount),
                 .operandCount = operandCount};
  for (int i = 0; i < operandCount; i++)
    op.operands[i] = *result;
  LIST_PUSH(sketch->arena, sketch->added, op);
  return &sketch->added.items[sketch->added.count - 1];
}

static CandidateTensor candidateTensor(const Tensor *tensor) {
  CandidateTensor plain = {.rank = tensor->shape.rank};
  for (int axis = 0; axis < plain.rank && axis < CandidateMaxRank; axis++)
    plain.dims[axis] = tensor->shape.sizes[axis];
  plain.elementBits = plain.rank < 0 ? 0 : 8 * storedBytes(tensor);
  return plain;
}

static CandidateOp *candidateOps(Arena *arena, const SketchOp *ops, int count) {
  CandidateOp *plain = ARENA_NEW(arena, CandidateOp, count);
  for (int i = 0; i < count; i++) {
    CandidateTensor *operands = ARENA_NEW(arena, CandidateTensor, ops[i].operandCount);
    for (int j = 0; j < ops[i].operandCount; j++)
      operands[j] = candidateTensor(&ops[i].operands[j]);
    plain[i] = (CandidateOp){ops[i].name, strlen(ops[i].name), operands,
                             (size_t)ops[i].operandCount, candidateTensor(&ops[i].result)};
  }
  return plain;
}

static void readHeightAndWidth(MlirOperation op, const char *name, int64_t pair[2]) {
  int64_t values[3];
  if (!opHasTrait(op, TraitConvolution | TraitPool) ||
      !mlirOperationHasInherentAttributeByName(op, stringRef(name)))
    return;
  int count = opIntegers(op, name, values, COUNT_OF(values));
  if (count >= 2)
    memcpy(pair, values + count - 2, 2 * sizeof *values);
}

// Whether the op is an elementwise function of this value alone.
static bool isPointwise(MlirOperation op, MlirValue value) {
  for (int i = 0; i < dataOperandCount(op); i++)
    if (!mlirValueEqual(opOperand(op, i), value) && !opHasTrait(opProducer(op, i), TraitConstant))
      return false;
  return opHasTrait(op, TraitElementwise);
}

FeatureVector sketchFeatures(const Sketch *sketch, CandidateFamily family, const char *rule) {
  Arena *arena = sketch->arena;
  SketchOp anchor = sketchOp(arena, sketch->anchor);
  Candidate candidate = {.family = family,
                         .rule = rule,
                         .anchor = candidateOps(arena, &anchor, 1),
                         .feedsAnchor = sketch->feedsAnchor,
                         .newInputBits = sketch->newInputBits,
                         .newWeightBits = sketch->newWeightBits,
                         .hasActivation = hasFusedActivation(sketch->anchor),
                         .removed =
                             candidateOps(arena, sketch->removed.items, sketch->removed.count),
                         .removedCount = (size_t)sketch->removed.count,
                         .added = candidateOps(arena, sketch->added.items, sketch->added.count),
                         .addedCount = (size_t)sketch->added.count};
  readHeightAndWidth(sketch->anchor, "kernel", candidate.kernel);
  readHeightAndWidth(sketch->anchor, "stride", candidate.stride);
  readHeightAndWidth(sketch->anchor, "dilation", candidate.dilation);
  FOR_EACH_USE(use, opResult(sketch->anchor)) {
    candidate.pointwiseUsers += isPointwise(mlirOpOperandGetOwner(use), opResult(sketch->anchor));
    if (++candidate.users == MaxCountedUsers)
      break;
  }
  return featuresOf(&candidate);
}
