// matmul(reshape(f(transpose(x))), W)  ->  matmul(reshape(f(x)), W with its rows permuted)
// This is a flatten before a fully connected layer. The transpose moves only axes that the matmul
// sums over, W is constant, and f is a chain of elementwise ops with constants.
#include "plugin/ir/anchor.h"
#include "plugin/rules/common/relayout.h"
#include "plugin/rules/rule.h"

enum { MaxChainOps = 8 };

typedef struct {
  Anchor anchor;
  MlirOperation transpose;
  MlirOperation chain[MaxChainOps];
  int chainLength;
  Permutation inverse; // of the transpose
  Shape weightShape;   // with the rows split into the transpose's axes
  Permutation weightPermutation;
} Baking;

// The op's only data operand that is no constant; null if there are more.
static MlirValue variableOperand(MlirOperation op) {
  MlirValue found = {NULL};
  Constant constant;
  for (int i = 0; i < dataOperandCount(op); i++) {
    if (constantOf(opOperand(op, i), &constant))
      continue;
    if (!mlirValueIsNull(found))
      return (MlirValue){NULL};
    found = opOperand(op, i);
  }
  return found;
}

static bool findTranspose(MlirValue value, Baking *baking) {
  while (!mlirValueIsNull(value) && hasOneUse(value)) {
    MlirOperation op = definingOp(value);
    Permutation permutation;
    if (permutationOf(op, &permutation)) {
      baking->transpose = op;
      baking->inverse = invertPermutation(&permutation);
      return true;
    }
    if (baking->chainLength == MaxChainOps || !opHasTrait(op, TraitElementwise))
      return false;
    baking->chain[baking->chainLength++] = op;
    value = variableOperand(op);
  }
  return false;
}

static bool planWeights(const Shape *flattened, Baking *baking) {
  const int64_t *sizes = baking->anchor.weights.tensor.shape.sizes;
  int first = 0;
  while (first < flattened->rank && baking->inverse.axes[first] == first &&
         sizeOfAxes(flattened, first, flattened->rank) != sizes[1])
    first++;
  int axes = flattened->rank - first;
  if (sizeOfAxes(flattened, first, flattened->rank) != sizes[1] || axes + 2 > MaxRank)
    return false;
  baking->weightShape = (Shape){axes + 2, {sizes[0]}};
  baking->weightPermutation.rank = axes + 2;
  for (int i = 0; i < axes; i++) {
    baking->weightShape.sizes[i + 1] = flattened->sizes[first + i];
    baking->weightPermutation.axes[i + 1] = baking->inverse.axes[first + i] - first + 1;
  }
  baking->weightShape.sizes[axes + 1] = sizes[2];
  baking->weightPermutation.axes[axes + 1] = axes + 1;
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Baking *baking = data;
  MlirOperation reshape = opProducer(matcher->root, 0);
  Tensor flattened, input;
  if (opKind(reshape) != OpReshape || !hasOneUse(opResult(reshape)) ||
      !anchorOf(matcher->root, &baking->anchor) || baking->anchor.weightOperand != 1 ||
      !findTranspose(opOperand(reshape, 0), baking) ||
      !tensorOf(opOperand(reshape, 0), &flattened) ||
      !tensorOf(opResult(baking->transpose), &input) ||
      actsAsReshape(&input.shape, &baking->inverse))
    return false;
  input = permuteTensor(&input, &baking->inverse);
  if (!mlirTypeEqual(typeOfTensor(&input), mlirValueGetType(opOperand(baking->transpose, 0))))
    return false;
  for (int i = 0; i < baking->chainLength; i++)
    if (!canRelayout(baking->chain[i], &baking->inverse, false))
      return false;
  if (!baking->anchor.hasWeights)
    return refuse(matcher, "the weights are not a constant that can be read");
  if (!planWeights(&flattened.shape, baking))
    return refuse(matcher, "the transpose moves an axis that the matmul does not sum over");
  needFpMode(matcher, baking->anchor.element, FpRelaxed); // the sum is reordered
  return true;
}

static void describe(const void *data, Sketch *sketch) {
  const Baking *baking = data;
  sketch->feedsAnchor = true;
  sketchRemoves(sketch, baking->transpose);
  sketchChanges(sketch, baking->anchor.op);
}

static void build(const void *data, Rewriter *rewriter) {
  const Baking *baking = data;
  Constant weights = baking->anchor.weights;
  weights.tensor.shape = baking->weightShape;
  Elements permuted = elementsTranspose(rewriter->scratch, &weights, &baking->weightPermutation);
  permuted.tensor = baking->anchor.weights.tensor;
  replaceOperand(rewriter, baking->anchor.op, 1,
                 createVariant(rewriter, opOperand(baking->anchor.op, 1), &permuted));
  markAbsorbing(rewriter, baking->anchor.op);
  for (int i = 0; i < baking->chainLength; i++)
    relayout(rewriter, baking->chain[i], &baking->inverse);
  replaceOp(rewriter, baking->transpose, opOperand(baking->transpose, 0));
}

const Rule transposeIntoMatmulRule = {
    .name = "transpose-into-matmul",
    .summary = "the transpose before a flatten went into the matmul's weights",
    .roots = TraitMatmul,
    .matchSize = sizeof(Baking),
    .match = match,
    .describe = describe,
    .build = build,
};
