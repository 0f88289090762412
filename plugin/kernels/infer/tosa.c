// The shapes of TOSA's results.
#include "plugin/kernels/infer/walker.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/window.h"
#include <string.h>

bool sameShape(Walker *w, Dims *result) { return operandDims(w, 0, result); }

// Unless they must be equal, either of two dynamic sizes may turn out to be 1.
static Size broadcastSize(Walker *w, Size a, Size b, bool exact) {
  if (sameSize(a, 1) || sameSize(b, 1))
    return sameSize(a, 1) ? b : a;
  if (exact)
    return meet(w, a, b);
  if (isKnown(a) || isKnown(b))
    return isKnown(a) ? a : b;
  return sizeMax(a, b);
}

bool broadcastShape(Walker *w, Dims *result) {
  bool exact = w->strict || !isTosa(w->op);
  int count = isTosa(w->op) ? dataOperandCount(w->op) : opOperandCount(w->op);
  Dims dims;
  if (!operandDims(w, count - 1, result))
    return false;
  for (int i = count - 2; i >= 0; i--) {
    if (!operandDims(w, i, &dims) || dims.rank != result->rank)
      return false;
    for (int axis = 0; axis < dims.rank; axis++)
      result->sizes[axis] = broadcastSize(w, dims.sizes[axis], result->sizes[axis], exact);
  }
  if (exact)
    pointerMapSet(w->arena, &w->shapes->exact, w->op.ptr, 0);
  return true;
}

static bool axisOf(const Walker *w, const Dims *dims, int *axis) {
  *axis = (int)opInteger(w->op, "axis");
  return *axis >= 0 && *axis < dims->rank;
}

static bool reduced(Walker *w, Dims *result) {
  int axis = 0;
  if (!sameShape(w, result) || !axisOf(w, result, &axis))
    return false;
  result->sizes[axis] = sized(1);
  if (opKind(w->op) == OpArgmax)
    memmove(&result->sizes[axis], &result->sizes[axis + 1], (--result->rank - axis) * sizeof(Size));
  return true;
}

static bool transposed(Walker *w, Dims *result) {
  Dims input;
  int64_t order[MaxRank];
  if (!sameShape(w, &input) || opIntegers(w->op, "perms", order, MaxRank) != input.rank)
    return false;
  result->rank = input.rank;
  for (int axis = 0; axis < input.rank; axis++)
    result->sizes[axis] = input.sizes[order[axis]];
  return true;
}

// Fails for numbers that no tensor could have.
static int listOf(const Walker *w, int operand, int64_t *values, int capacity) {
  int count = shapeValues(opOperand(w->op, operand), values, capacity);
  for (int i = 0; i < count; i++)
    if (values[i] < -INT32_MAX || values[i] > INT32_MAX)
      return -1;
  return count;
}

static bool reshaped(Walker *w, Dims *result) {
  Dims input;
  int64_t sizes[MaxRank];
  int open = -1;
  result->rank = listOf(w, 1, sizes, MaxRank);
  if (result->rank < 0 || !sameShape(w, &input))
    return false;
  for (int axis = 0; axis < result->rank; axis++) {
    result->sizes[axis] = sized(sizes[axis] < 0 ? 1 : sizes[axis]);
    open = sizes[axis] < 0 ? axis : open;
  }
  if (open >= 0)
    result->sizes[open] = sizeDiv(countOf(&input), countOf(result));
  if (!isTame(countOf(result)))
    return false;
  meet(w, countOf(&input), countOf(result));
  return true;
}

static bool sliced(Walker *w, Dims *result) {
  int64_t starts[MaxRank], sizes[MaxRank];
  if (!sameShape(w, result) || listOf(w, 1, starts, MaxRank) != result->rank ||
      listOf(w, 2, sizes, MaxRank) != result->rank)
    return false;
  for (int axis = 0; axis < result->rank; axis++) {
    Size left = sizeSub(result->sizes[axis], starts[axis]);
    if (sizes[axis] >= 0)
      requireAtMost(w, sized(starts[axis] + sizes[axis]), result->sizes[axis]);
    result->sizes[axis] = sizes[axis] < 0 ? left : sized(sizes[axis]);
  }
  return true;
}

static bool tiled(Walker *w, Dims *result) {
  int64_t repeats[MaxRank];
  if (!sameShape(w, result) || listOf(w, 1, repeats, MaxRank) != result->rank)
    return false;
  for (int axis = 0; axis < result->rank; axis++) {
    if (repeats[axis] < 0)
      return false;
    result->sizes[axis] = sizeMul(result->sizes[axis], repeats[axis]);
  }
  return true;
}

static bool padded(Walker *w, Dims *result) {
  int64_t amounts[MaxRank][2];
  if (!sameShape(w, result) || listOf(w, 1, (int64_t *)amounts, 2 * MaxRank) != 2 * result->rank)
    return false;
  for (int axis = 0; axis < result->rank; axis++) {
    if (smaller(amounts[axis][0], amounts[axis][1]) < 0)
      return false;
    result->sizes[axis] = sizeAdd(result->sizes[axis], amounts[axis][0] + amounts[axis][1]);
  }
  return true;
}

static bool concatenated(Walker *w, Dims *result) {
  Dims part;
  int along = 0;
  if (!sameShape(w, result) || !axisOf(w, result, &along))
    return false;
  for (int i = 1; i < opOperandCount(w->op); i++) {
    if (!operandDims(w, i, &part) || part.rank != result->rank)
      return false;
    for (int axis = 0; axis < part.rank; axis++)
      result->sizes[axis] = axis == along ? sizeAdd(result->sizes[axis], part.sizes[axis])
                                          : meet(w, result->sizes[axis], part.sizes[axis]);
  }
  return true;
}

static bool multiplied(Walker *w, Dims *result) {
  Dims b;
  if (!sameShape(w, result) || !operandDims(w, 1, &b))
    return false;
  result->sizes[0] = meet(w, result->sizes[0], b.sizes[0]);
  meet(w, result->sizes[2], b.sizes[1]);
  result->sizes[2] = b.sizes[2];
  return true;
}

static bool gathered(Walker *w, Dims *result) {
  Dims indices, updates;
  if (!sameShape(w, result) || !operandDims(w, 1, &indices) || indices.rank != 2)
    return false;
  result->sizes[0] = meet(w, result->sizes[0], indices.sizes[0]);
  requireAtMost(w, sizeMin(indices.sizes[1], 1), result->sizes[1]);
  if (opKind(w->op) == OpGather) {
    result->sizes[1] = indices.sizes[1];
    return true;
  }
  if (!operandDims(w, 2, &updates) || updates.rank != 3)
    return false;
  meet(w, updates.sizes[0], result->sizes[0]);
  meet(w, updates.sizes[1], indices.sizes[1]);
  meet(w, updates.sizes[2], result->sizes[2]);
  return true;
}

static bool slide(Walker *w, const int64_t *taps, Dims *result) {
  int64_t pad[6], stride[3], dilation[3] = {1, 1, 1};
  bool spreads = opKind(w->op) == OpTransposeConv2d;
  opIntegers(w->op, spreads ? "out_pad" : "pad", pad, 6);
  opIntegers(w->op, "stride", stride, 3);
  if (!spreads && opHasTrait(w->op, TraitConvolution))
    opIntegers(w->op, "dilation", dilation, 3);
  for (ptrdiff_t i = 0; i < result->rank - 2; i++) {
    Size *size = &result->sizes[i + 1];
    Axis axis = {*size, *size, taps[i], stride[i], dilation[i], pad[2 * i], pad[(2 * i) + 1]};
    if (axis.stride < 1)
      return false;
    requireAtMost(w, sized(spreads ? 1 : spanOf(&axis) - axis.before - axis.after), *size);
    *size = spreads ? sizeAdd(sizeMul(sizeSub(*size, 1), axis.stride),
                              axis.before + axis.after + axis.taps)
                    : windowCount(&axis);
  }
  return true;
}

static bool pooled(Walker *w, Dims *result) {
  int64_t taps[3];
  opIntegers(w->op, "kernel", taps, 3);
  return sameShape(w, result) && slide(w, taps, result);
}

static bool convolved(Walker *w, Dims *result) {
  Dims weights;
  if (!sameShape(w, result) || !operandDims(w, 1, &weights) || weights.rank != result->rank)
    return false;
  Shape filter = shapeOfDims(&weights);
  bool depthwise = opKind(w->op) == OpDepthwiseConv2d;
  int last = result->rank - 1;
  meet(w, result->sizes[last], weights.sizes[last - depthwise]);
  result->sizes[last] = depthwise ? sizeMul(weights.sizes[2], weights.sizes[3]) : weights.sizes[0];
  return elementCount(&filter) > 0 && slide(w, &filter.sizes[!depthwise], result);
}

static bool resized(Walker *w, Dims *result) {
  int64_t scale[2][2], offset[2], border[2];
  if (!sameShape(w, result) || listOf(w, 1, (int64_t *)scale, 4) != 4 ||
      listOf(w, 2, offset, 2) != 2 || listOf(w, 3, border, 2) != 2)
    return false;
  for (int i = 0; i < 2; i++) {
    Size *size = &result->sizes[i + 1];
    requireAtMost(w, sized(1), *size);
    Size reach = sizeAdd(sizeMul(sizeSub(*size, 1), scale[i][0]), border[i] - offset[i]);
    *size = sizeAdd(sizeDiv(reach, scale[i][1]), 1);
  }
  return true;
}

static bool halfSpectrum(Walker *w, Dims *result) {
  if (!sameShape(w, result))
    return false;
  result->sizes[2] = sizeAdd(sizeDiv(result->sizes[2], 2), 1);
  return true;
}

// Its result has a static length, or that of the keys.
static bool sorted(Walker *w, Dims *result) {
  Tensor type;
  if (opOperandCount(w->op) != 1 || !sameShape(w, result) || result->rank != 2 ||
      !tensorOf(opResult(w->op), &type) || type.shape.rank != 2)
    return false;
  if (type.shape.sizes[1] != DynamicSize) {
    requireAtMost(w, sized(type.shape.sizes[1]), result->sizes[1]);
    result->sizes[1] = sized(type.shape.sizes[1]);
  }
  return true;
}

static bool scatteredByCall(Walker *w, Dims *result) {
  return opOperandCount(w->op) == 3 && sameShape(w, result) && result->rank == 3 &&
         gathered(w, result);
}

ShapeRule *tosaRule(MlirOperation op) {
  static ShapeRule *const rules[OpKindCount] = {
      [OpConcat] = concatenated, [OpGather] = gathered,   [OpIdentity] = sameShape,
      [OpMatmul] = multiplied,   [OpPad] = padded,        [OpReshape] = reshaped,
      [OpResize] = resized,      [OpReverse] = sameShape, [OpScatter] = gathered,
      [OpSlice] = sliced,        [OpTile] = tiled,        [OpTranspose] = transposed,
      [OpTensorCast] = sameShape};
  if (rules[opKind(op)])
    return rules[opKind(op)];
  if (opHasTrait(op, TraitElementwise) || isUpstreamElementwise(op))
    return broadcastShape;
  if (opHasTrait(op, TraitReduction))
    return reduced;
  if (opHasTrait(op, TraitConvolution | TraitPool))
    return opHasTrait(op, TraitPool) ? pooled : convolved;
  if (*callStandsFor(op))
    return strcmp(callStandsFor(op), "sort") == 0 ? sorted : scatteredByCall;
  if (opIs(op, "tosa.fft2d"))
    return sameShape;
  return opIs(op, "tosa.rfft2d") ? halfSpectrum : NULL;
}
