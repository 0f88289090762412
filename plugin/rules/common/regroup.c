#include "plugin/rules/common/regroup.h"

enum {
  MaxFactors = 2 * MaxRank,
  MaxTosaRank = 6,
  UnknownFactor = 1000000007, // stands for the dynamic size: a prime that no other size shares
};

typedef struct {
  int64_t size;
  int inputAxis, resultAxis; // before the first transpose, and after the second
} Factor;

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

static bool regroup(const Factor *factors, int count, Regrouping *regrouping) {
  // By its position in the input: each factor's size and its position in the result.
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
  Shape *shape = &regrouping->input.shape;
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
  regrouping->permutation.rank = shape->rank;
  for (int axis = 0; axis < shape->rank; axis++) {
    int position = 0;
    for (int other = 0; other < shape->rank; other++)
      position += starts[other] < starts[axis];
    regrouping->permutation.axes[position] = axis;
    if (shape->sizes[axis] % UnknownFactor == 0)
      shape->sizes[axis] = DynamicSize;
  }
  return true;
}

bool planRegrouping(const Permutation *first, MlirOperation reshape, const Permutation *second,
                    Regrouping *regrouping) {
  Tensor from, to;
  if (!tensorOf(opOperand(reshape, 0), &from) || !tensorOf(opResult(reshape), &to) ||
      from.element == ElementOther)
    return false;
  Factor factors[MaxFactors];
  int count = commonFactors(from.shape, to.shape, first, second, factors);
  regrouping->input = from;
  return count >= 0 && regroup(factors, count, regrouping);
}

bool findUndoingPermutation(const Permutation *first, MlirOperation reshape, Permutation *second) {
  Tensor from, to;
  if (!tensorOf(opOperand(reshape, 0), &from) || !tensorOf(opResult(reshape), &to) ||
      to.shape.rank == 0)
    return false;
  Permutation identity = {to.shape.rank, {0, 1, 2, 3, 4, 5, 6, 7}};
  Factor factors[MaxFactors];
  // Order the axes by where their first factors come from. Unit axes have none and go first.
  int origins[MaxRank] = {0};
  for (int i = commonFactors(from.shape, to.shape, first, &identity, factors) - 1; i >= 0; i--)
    origins[factors[i].resultAxis] = factors[i].inputAxis + 1;
  second->rank = to.shape.rank;
  for (int axis = 0; axis < second->rank; axis++) {
    int position = 0;
    for (int other = 0; other < second->rank; other++)
      position += origins[other] < origins[axis] + (other < axis);
    second->axes[position] = axis;
  }
  Regrouping regrouping;
  return planRegrouping(first, reshape, second, &regrouping) && regrouping.permutation.rank <= 1;
}

MlirValue buildRegrouping(Rewriter *rewriter, const Regrouping *regrouping, MlirValue input) {
  if (regrouping->permutation.rank <= 1)
    return input;
  Tensor permuted = permuteTensor(&regrouping->input, &regrouping->permutation);
  input = createReshape(rewriter, input, typeOfTensor(&regrouping->input));
  return createTranspose(rewriter, input, &regrouping->permutation, typeOfTensor(&permuted));
}
