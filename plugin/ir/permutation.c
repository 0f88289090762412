#include "plugin/ir/permutation.h"

#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

bool permutationOf(MlirOperation op, Permutation *permutation) {
  int64_t axes[MaxRank];
  if (!opIs(op, "tosa.transpose"))
    return false;
  *permutation = (Permutation){.rank = opIntegers(op, "perms", axes, MaxRank)};
  for (int i = 0; i < permutation->rank; i++)
    permutation->axes[i] = (int)axes[i];
  return permutation->rank > 0;
}

MlirAttribute permutationAttribute(MlirContext context, const Permutation *permutation) {
  return mlirDenseI32ArrayGet(context, permutation->rank, permutation->axes);
}

Permutation invertPermutation(const Permutation *permutation) {
  Permutation inverse = {.rank = permutation->rank};
  for (int i = 0; i < permutation->rank; i++)
    inverse.axes[permutation->axes[i]] = i;
  return inverse;
}

Permutation composePermutations(const Permutation *first, const Permutation *second) {
  Permutation both = {.rank = second->rank};
  for (int i = 0; i < second->rank; i++)
    both.axes[i] = first->axes[second->axes[i]];
  return both;
}

bool permutationsEqual(const Permutation *a, const Permutation *b) {
  return a->rank == b->rank && memcmp(a->axes, b->axes, a->rank * sizeof *a->axes) == 0;
}

bool isIdentityPermutation(const Permutation *permutation) {
  for (int i = 0; i < permutation->rank; i++)
    if (permutation->axes[i] != i)
      return false;
  return true;
}

void permuteGroups(int64_t *values, int width, const Permutation *permutation) {
  for (int member = 0; member < width; member++) {
    int64_t moved[MaxRank];
    for (int i = 0; i < permutation->rank; i++)
      moved[i] = values[(permutation->axes[i] * width) + member];
    for (int i = 0; i < permutation->rank; i++)
      values[(i * width) + member] = moved[i];
  }
}

Tensor permuteTensor(const Tensor *tensor, const Permutation *permutation) {
  Tensor permuted = *tensor;
  permuteGroups(permuted.shape.sizes, 1, permutation);
  return permuted;
}

int dynamicAxisCount(const Shape *shape) {
  int count = 0;
  for (int axis = 0; axis < shape->rank; axis++)
    count += shape->sizes[axis] == DynamicSize;
  return count;
}

bool actsAsReshape(const Shape *shape, const Permutation *permutation) {
  int previous = NoAxis;
  for (int i = 0; i < permutation->rank; i++) {
    int axis = permutation->axes[i];
    if (shape->sizes[axis] == 1)
      continue;
    if (axis < previous)
      return false;
    previous = axis;
  }
  return dynamicAxisCount(shape) <= 1; // a reshape infers at most one size
}

int64_t sizeOfAxes(const Shape *shape, int first, int end) {
  Shape part = {.rank = end - first};
  memcpy(part.sizes, shape->sizes + first, part.rank * sizeof *part.sizes);
  return elementCount(&part);
}

// An axis survives a reshape if it keeps its size and the number of elements after it.
static int matchingAxis(MlirValue from, int axis, MlirValue to) {
  Tensor source, target;
  if (!tensorOf(from, &source) || !tensorOf(to, &target))
    return NoAxis;
  int64_t size = source.shape.sizes[axis];
  int64_t inner = sizeOfAxes(&source.shape, axis + 1, source.shape.rank);
  if (size == DynamicSize || inner == DynamicSize)
    return NoAxis;
  for (int other = target.shape.rank - 1; other >= 0; other--)
    if (target.shape.sizes[other] == size &&
        sizeOfAxes(&target.shape, other + 1, target.shape.rank) == inner)
      return other;
  return NoAxis;
}

int axisInResult(MlirOperation layoutOp, int inputAxis) {
  Permutation permutation;
  if (inputAxis != NoAxis && opIs(layoutOp, "tosa.reshape"))
    return matchingAxis(opOperand(layoutOp, 0), inputAxis, opResult(layoutOp));
  if (inputAxis == NoAxis || !permutationOf(layoutOp, &permutation))
    return NoAxis;
  return invertPermutation(&permutation).axes[inputAxis];
}

int axisInInput(MlirOperation layoutOp, int resultAxis) {
  Permutation permutation;
  if (resultAxis != NoAxis && opIs(layoutOp, "tosa.reshape"))
    return matchingAxis(opResult(layoutOp), resultAxis, opOperand(layoutOp, 0));
  if (resultAxis == NoAxis || !permutationOf(layoutOp, &permutation))
    return NoAxis;
  return permutation.axes[resultAxis];
}
