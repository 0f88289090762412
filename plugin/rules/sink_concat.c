// concat(op(a), op(b), ...)  ->  op(concat(a, b, ...))
// The branches have equal attributes and no other users. The op is elementwise, a transpose, a
// reduction or reverse on another axis, a matmul, or a reshape that keeps the concat axis intact.
// No op is taken from an anchor that could absorb it. In tosa-opt without an advisor, ops must go
// down and the bytes concatenated must not go up.
#include "plugin/rules/common/affine.h"
#include "plugin/rules/common/join.h"
#include "plugin/rules/common/twins.h"
#include "plugin/rules/rule.h"

#include <math.h>

enum { MaxOperands = 5, MaxTailOps = 16 };

typedef struct {
  MlirOperation concat, first; // the first branch
  OpKind kind;
  int axis;
  Tensor result;
  Join joins[MaxOperands]; // of the leading operands; the first branch gives the rest
  int joinCount;
} Sink;

// Whether an anchor is reached from this op through elementwise ops, transposes and reshapes.
static bool endsAnchorTail(MlirOperation op, int maxOps) {
  MlirOperation tail[MaxTailOps] = {op};
  for (int i = 0, count = 1; i < count; i++) {
    for (int j = 0; j < dataOperandCount(tail[i]); j++) {
      MlirOperation producer = pathTo(opOperand(tail[i], j)).producer;
      if (isAnchor(producer))
        return true;
      if (count < maxOps && opHasTrait(producer, TraitElementwise))
        tail[count++] = producer;
    }
  }
  return false;
}

static bool branchesAgree(Matcher *matcher, const Sink *sink) {
  int count = opOperandCount(sink->concat);
  for (int i = 0; i < count; i++)
    if (opKind(opProducer(sink->concat, i)) != sink->kind)
      return false;
  for (int i = 0; i < count; i++) {
    MlirOperation branch = opProducer(sink->concat, i);
    if (sketchTensor(opResult(branch)).shape.rank != sink->result.shape.rank)
      return false;
    if (!areSameOperation(branch, sink->first))
      return refuse(matcher, "the branches differ in their attributes");
    if (!hasOneUse(opResult(branch)) || !inSameBlock(branch, sink->concat))
      return refuse(matcher, "a branch has other users");
    if (opHasTrait(branch, TraitElementwise) &&
        endsAnchorTail(branch, matcher->options->combined ? MaxTailOps : 1))
      return refuse(matcher, "a branch belongs with the anchor before it");
  }
  return true;
}

static Join *addJoin(Matcher *matcher, Sink *sink, int axis) {
  Join *join = &sink->joins[sink->joinCount];
  return joinOperand(matcher->scratch, sink->concat, sink->joinCount++, axis, join) ? join : NULL;
}

static bool concatenate(Matcher *matcher, Sink *sink, int axis) {
  Join *join = addJoin(matcher, sink, axis);
  return join && planJoin(matcher, NULL, join);
}

static bool share(Matcher *matcher, Sink *sink) {
  Join *join = addJoin(matcher, sink, 0);
  return join && (allIdentical(join) ||
                  refuse(matcher, "the branches differ in an operand that they must share"));
}

// A dynamic size may be 1 in one branch and broadcast there, unless no other operand has that axis.
static bool mayBroadcastDynamically(const Sink *sink) {
  for (int axis = 0; axis < sink->result.shape.rank; axis++) {
    int wide = 0, dynamic = 0;
    for (int i = 0; i < sink->joinCount; i++) {
      wide += sink->joins[i].tensor.shape.sizes[axis] != 1;
      dynamic += sink->joins[i].tensor.shape.sizes[axis] == DynamicSize;
    }
    if (dynamic > 0 && wide > 1)
      return true;
  }
  return false;
}

static bool planElementwise(Matcher *matcher, Sink *sink) {
  int count = opOperandCount(sink->concat), operands = dataOperandCount(sink->first), joined = 0;
  int64_t *lengths = ARENA_NEW(matcher->scratch, int64_t, count);
  for (int i = 0; i < count; i++)
    lengths[i] = sketchTensor(opOperand(sink->concat, i)).shape.sizes[sink->axis];
  for (int i = 0; i < operands; i++) {
    Join *join = addJoin(matcher, sink, sink->axis);
    if (!join)
      return false;
    bool last = i == operands - 1 && joined == 0; // something must grow to the result's length
    if (!last && join->tensor.shape.sizes[sink->axis] == 1 && allIdentical(join))
      continue;
    if (!planJoin(matcher, lengths, join))
      return false;
    joined++;
  }
  if (mayBroadcastDynamically(sink))
    return refuse(matcher, "a dynamic size may broadcast in one branch and not in another");
  if (sink->kind == OpTable && !shapesEqual(&sink->joins[0].tensor.shape, &sink->result.shape))
    return refuse(matcher, "a table's result may know no size that its input does not");
  if (sink->kind == OpRescale && opFlag(sink->first, "per_channel") &&
      sink->axis == sink->result.shape.rank - 1)
    for (int vector = 0; vector < 2; vector++) // the multipliers, then the shifts
      if (!concatenate(matcher, sink, 0))
        return false;
  return true;
}

// What the axes before `end` multiply to, with a dynamic size at the front left out.
static int64_t outerSize(const Shape *shape, int end) {
  return sizeOfAxes(shape, end > 0 && shape->sizes[0] == DynamicSize, end);
}

// Both concats join one contiguous block of each branch for each outer index, so they agree if
// they have as many outer indices.
static bool keepsBlocks(MlirOperation reshape, int inputAxis, int resultAxis) {
  Shape from = sketchTensor(opOperand(reshape, 0)).shape,
        to = sketchTensor(opResult(reshape)).shape;
  if (inputAxis >= from.rank)
    return false;
  if (inputAxis == 0 && resultAxis == 0) // another dynamic size may differ between the branches
    return sizeOfAxes(&from, 1, from.rank) != DynamicSize;
  if ((from.sizes[0] == DynamicSize) != (to.sizes[0] == DynamicSize) ||
      (from.sizes[0] == DynamicSize && (inputAxis == 0 || resultAxis == 0 ||
                                        outerSize(&from, from.rank) != outerSize(&to, to.rank))))
    return false;
  return outerSize(&from, from.rank) > 0 && outerSize(&to, to.rank) > 0 &&
         outerSize(&from, inputAxis) == outerSize(&to, resultAxis);
}

// The right operand of the matmul that feeds this branch through elementwise ops, or null.
static MlirValue matmulWeightsBehind(const Sink *sink, int branch) {
  MlirOperation op = opProducer(opProducer(sink->concat, branch), 0);
  for (int i = 0; i < MaxTailOps && opHasTrait(op, TraitElementwise); i++)
    op = opProducer(op, 0);
  return opKind(op) == OpMatmul ? opOperand(op, 1) : (MlirValue){NULL};
}

// Beside unit axes, several axes of the input can stand for the concat axis. The best is the one of
// the same length, or the batch if matmuls that share no operand are to be joined next.
static int preferredAxis(const Sink *sink, const Shape *input) {
  MlirValue first = matmulWeightsBehind(sink, 0), second = matmulWeightsBehind(sink, 1);
  if (!mlirValueIsNull(first) && !mlirValueIsNull(second) && !valuesIdentical(first, second))
    return 0;
  int64_t length = sketchTensor(opResult(sink->first)).shape.sizes[sink->axis];
  for (int axis = 0; axis < input->rank; axis++)
    if (input->sizes[axis] == length && keepsBlocks(sink->first, axis, sink->axis))
      return axis;
  return 0;
}

static bool planReshape(Matcher *matcher, Sink *sink) {
  if (dynamicAxisCount(&sink->result.shape) > 1)
    return refuse(matcher, "a reshape infers at most one size");
  Shape input = sketchTensor(opOperand(sink->first, 0)).shape;
  int preferred = preferredAxis(sink, &input);
  for (int attempt = 0; attempt < input.rank; attempt++) {
    int axis = (preferred + attempt) % input.rank;
    bool fits = true;
    for (int i = 0; fits && i < opOperandCount(sink->concat); i++)
      fits = keepsBlocks(opProducer(sink->concat, i), axis, sink->axis);
    sink->joinCount = 0;
    if (fits && concatenate(matcher, sink, axis))
      return true;
  }
  return refuse(matcher, "the reshapes do not keep the concat axis intact");
}

// Along the batch both operands are joined; along the rows only a, along the columns only b.
static bool planMatmul(Matcher *matcher, Sink *sink) {
  if (sink->axis == 0 && sketchTensor(opOperand(sink->first, 0)).shape.sizes[2] == DynamicSize)
    return refuse(matcher, "the summed axis may differ in length between the branches");
  return (sink->axis == 2 ? share(matcher, sink) : concatenate(matcher, sink, sink->axis)) &&
         (sink->axis == 1 ? share(matcher, sink) : concatenate(matcher, sink, sink->axis));
}

static bool planData(Matcher *matcher, Sink *sink) {
  Permutation permutation;
  int traits = opKindTraits(sink->kind);
  if (traits & TraitElementwise)
    return planElementwise(matcher, sink);
  if (permutationOf(sink->first, &permutation))
    return concatenate(matcher, sink, permutation.axes[sink->axis]);
  if (sink->kind == OpReshape)
    return planReshape(matcher, sink);
  if (sink->kind == OpMatmul)
    return planMatmul(matcher, sink);
  if (sink->kind == OpIdentity)
    return concatenate(matcher, sink, sink->axis);
  int64_t own = opInteger(sink->first, "axis");
  if (sink->kind != OpArgmax && own == sink->axis)
    return refuse(matcher, "the op works along the concat axis");
  if (!concatenate(matcher, sink, sink->axis + (sink->kind == OpArgmax && own <= sink->axis)))
    return false;
  return sink->joins[0].tensor.shape.sizes[own] != DynamicSize ||
         refuse(matcher, "the op's own axis may differ in length between the branches");
}

// With one element for each dynamic size, which the joined operands share with the result.
static double nominalBytes(const Tensor *tensor) {
  double bytes = storedBytes(tensor);
  for (int axis = 0; axis < tensor->shape.rank; axis++)
    bytes *= fabs((double)tensor->shape.sizes[axis]);
  return bytes;
}

static bool surelyPays(Matcher *matcher, const Sink *sink) {
  int concats = 0;
  double before = 0, after = 0;
  for (int i = 0; i < opOperandCount(sink->concat); i++) {
    Tensor part = sketchTensor(opOperand(sink->concat, i));
    before += nominalBytes(&part);
    for (int j = 0; j < sink->joinCount; j++) {
      if (sink->joins[j].kind != JoinValues)
        continue;
      part = sketchTensor(sink->joins[j].values[i]);
      after += nominalBytes(&part);
      concats += i == 0;
    }
  }
  if (concats >= opOperandCount(sink->concat))
    return refuse(matcher, "there would be no fewer ops");
  return after <= before || refuse(matcher, "more bytes would be concatenated");
}

static bool match(Matcher *matcher, void *data) {
  Sink *sink = data;
  sink->concat = matcher->root;
  sink->first = opProducer(sink->concat, 0);
  sink->kind = opKind(sink->first);
  sink->axis = (int)opInteger(sink->concat, "axis");
  bool sinkable =
      opHasTrait(sink->first, TraitElementwise | TraitReduction | TraitTranspose | TraitMatmul) ||
      sink->kind == OpReshape || sink->kind == OpReverse || sink->kind == OpIdentity;
  if (!sinkable || opHasTrait(sink->first, TraitNoBroadcast) || opOperandCount(sink->concat) < 2 ||
      !tensorOf(opResult(sink->concat), &sink->result) || !branchesAgree(matcher, sink) ||
      !planData(matcher, sink))
    return false;
  while (sink->kind != OpReshape && sink->joinCount < opOperandCount(sink->first))
    if (!share(matcher, sink))
      return false;
  return !matcher->options->combined || matcher->options->advised || surelyPays(matcher, sink);
}

static void describe(const void *data, Sketch *sketch) {
  const Sink *sink = data;
  sketchRemoves(sketch, sink->concat);
  for (int i = 0; i < opOperandCount(sink->concat); i++)
    sketchRemoves(sketch, opProducer(sink->concat, i));
  for (int i = 0; i < sink->joinCount; i++) {
    const Join *join = &sink->joins[i];
    if (join->kind != JoinValues)
      continue;
    SketchOp *concat = sketchAdds(sketch, OpConcat, &join->tensor, join->count);
    for (int j = 0; j < join->count; j++)
      concat->operands[j] = sketchTensor(join->values[j]);
  }
  SketchOp *op = sketchAddsCopy(sketch, sink->first);
  op->result = sink->result;
  for (int i = 0; i < sink->joinCount; i++)
    op->operands[i] = sink->joins[i].tensor;
}

static void build(const void *data, Rewriter *rewriter) {
  const Sink *sink = data;
  MlirType type = opResultType(sink->concat);
  MlirValue operands[MaxOperands] = {0};
  for (int i = 0; i < sink->joinCount; i++)
    operands[i] = buildJoin(rewriter, &sink->joins[i]);
  replaceOp(rewriter, sink->concat,
            sink->kind == OpReshape
                ? createReshape(rewriter, operands[0], type)
                : createCopy(rewriter, sink->first, type, operands, sink->joinCount));
}

const Rule sinkConcatRule = {
    .name = "sink-concat",
    .summary = "one op after the concat took the place of one in each branch",
    .roots = TraitConcat,
    .matchSize = sizeof(Sink),
    .match = match,
    .describe = describe,
    .build = build,
};
