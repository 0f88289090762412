// transpose(reshape(transpose(x)))  ->  reshape(transpose(reshape(x))), or only a reshape
// The reshape only splits and joins axes, so that both of its shapes are made of the same factors.
// The two transposes are then one permutation of those factors.
#include "plugin/rules/rule.h"

enum {
  MaxFactors = 2 * MaxRank,
  MaxTosaRank = 6,
  UnknownFactor = 1000000007, // stands for the dynamic size: a prime that no other size shares
};

typedef struct {
  int64_t size;
  int inputAxis, resultAxis; // of x, and of the second transpose's result
} Factor;

typedef struct {
  MlirOperation first, second;
  Tensor regrouped; // x with one axis for each run of factors that stay together
  Permutation permutation;
} Merge;

// The product of the sizes; negative if it overflows or they do not suit the trick above.
static int64_t standInSizes(Shape *shape) {
  if (dynamicAxisCount(shape) > 1)
    return -1;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->sizes[axis] % UnknownFactor == 0)
      return -1;
    if (shape->sizes[axis] == DynamicSize)
      shape->sizes[axis] = UnknownFactor;
  }
  return elementCount(shape);
}

// Returns their number, or -1 if the reshape regroups across a factor.
static int commonFactors(Shape from, Shape to, const Permutation *first, const Permutation *second,
                         Factor *factors) {
  int64_t elements = standInSizes(&from);
  if (elements < 0 || elements != standInSizes(&to))
    return -1;
  Permutation inverse = invertPermutation(second);
  int count = 0;
  for (int i = 0, j = 0; i < from.rank && j < to.rank;) {
    int64_t size = from.sizes[i] < to.sizes[j] ? from.sizes[i] : to.sizes[j];
    if (from.sizes[i] % size || to.sizes[j] % size)
      return -1;
    if (size > 1)
      factors[count++] = (Factor){size, first->axes[i], inverse.axes[j]};
    from.sizes[i] /= size;
    to.sizes[j] /= size;
    i += from.sizes[i] == 1;
    j += to.sizes[j] == 1;
  }
  return count;
}

static bool regroup(const Factor *factors, int count, Merge *merge) {
  // By its position in x: each factor's size and its position in the result.
  int64_t sizes[MaxFactors] = {0};
  int targets[MaxFactors] = {0}, starts[MaxTosaRank];
  for (int i = 0; i < count; i++) {
    int inInput = 0, inResult = 0;
    for (int j = 0; j < count; j++) {
      inInput += factors[j].inputAxis < factors[i].inputAxis + (j < i);
      inResult += factors[j].resultAxis < factors[i].resultAxis + (j < i);
    }
    sizes[inInput] = factors[i].size;
    targets[inInput] = inResult;
  }
  Shape *shape = &merge->regrouped.shape;
  shape->rank = 0;
  for (int i = 0; i < count; i++) {
    if (i == 0 || targets[i] != targets[i - 1] + 1) {
      if (shape->rank == MaxTosaRank)
        return false;
      starts[shape->rank] = targets[i];
      shape->sizes[shape->rank++] = 1;
    }
    shape->sizes[shape->rank - 1] *= sizes[i];
  }
  merge->permutation.rank = shape->rank;
  for (int axis = 0; axis < shape->rank; axis++) {
    int position = 0;
    for (int other = 0; other < shape->rank; other++)
      position += starts[other] < starts[axis];
    merge->permutation.axes[position] = axis;
    if (shape->sizes[axis] % UnknownFactor == 0)
      shape->sizes[axis] = DynamicSize;
  }
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Merge *merge = data;
  MlirOperation reshape = opProducer(matcher->root, 0);
  if (opKind(reshape) != OpReshape)
    return false;
  merge->first = opProducer(reshape, 0);
  merge->second = matcher->root;
  Permutation first, second;
  Tensor from, to, result;
  if (!permutationOf(merge->first, &first) || !permutationOf(merge->second, &second) ||
      !tensorOf(opResult(merge->first), &from) || !tensorOf(opResult(reshape), &to) ||
      !tensorOf(opResult(merge->second), &result) || dynamicAxisCount(&result.shape) > 1 ||
      from.element == ElementOther)
    return false;
  Factor factors[MaxFactors];
  int count = commonFactors(from.shape, to.shape, &first, &second, factors);
  merge->regrouped = from;
  if (count < 0 || !regroup(factors, count, merge))
    return refuse(matcher, "the reshape between the transposes mixes their axes");
  if (merge->permutation.rank > 1 &&
      !(hasOneUse(opResult(merge->first)) && hasOneUse(opResult(reshape))))
    return refuse(matcher, "the first transpose has other users");
  return true;
}

static void describe(const void *data, Sketch *sketch) {
  const Merge *merge = data;
  sketchRemoves(sketch, merge->second);
  if (hasOneUse(opResult(merge->first)) && hasOneUse(opOperand(merge->second, 0)))
    sketchRemoves(sketch, merge->first);
  if (merge->permutation.rank > 1) {
    Tensor permuted = permuteTensor(&merge->regrouped, &merge->permutation);
    sketchAdds(sketch, OpTranspose, &permuted, 1);
  }
}

static void build(const void *data, Rewriter *rewriter) {
  const Merge *merge = data;
  MlirValue value = opOperand(merge->first, 0);
  if (merge->permutation.rank > 1) {
    Tensor permuted = permuteTensor(&merge->regrouped, &merge->permutation);
    value = createReshape(rewriter, value, typeOfTensor(&merge->regrouped));
    value = createTranspose(rewriter, value, &merge->permutation, typeOfTensor(&permuted));
  }
  replaceOp(rewriter, merge->second, createReshape(rewriter, value, opResultType(merge->second)));
}

const Rule transposesAcrossReshapeRule = {
    .name = "transposes-across-reshape",
    .summary = "two transposes around a reshape cancelled or became one",
    .roots = TraitTranspose,
    .matchSize = sizeof(Merge),
    .match = match,
    .describe = describe,
    .build = build,
};
