// anchor(x, W)  ->  anchor(x, float(bf16 W)), or anchor(x, float(integers) * block scales)
// Also for the table of a gather. With integers, the product is marked: its input may be rounded to
// blocks too. A depth that is no multiple of a block is padded with zeros, and so is the input.
#include "plugin/ir/rounding.h"
#include "plugin/rules/common/blocks.h"
#include "plugin/rules/common/weights.h"
#include "plugin/rules/rule.h"

enum { FewestWeights = 1024 };
// A product with this many outputs, and this many for each input, scores a vocabulary.
enum { FewestWords = 4096, WordsPerChannel = 12 };

typedef struct {
  Weights weights;
  int bits;
  int64_t padding;
} Narrowing;

// No later layer evens out their errors, and one is often the other's transpose.
static bool isSensitive(const Weights *weights, int64_t depth) {
  int64_t outputs = elementCount(&weights->tensor.shape) / depth;
  return opKind(weights->user) == OpGather ||
         (opKind(weights->user) == OpMatmul &&
          outputs >= larger(FewestWords, WordsPerChannel * depth));
}

static bool match(Matcher *matcher, void *data) {
  Narrowing *n = data;
  Weights *weights = &n->weights;
  n->bits = matcher->options->weightBits;
  if (!weightsOf(matcher->root, weights) || inputRoundingOf(matcher->root) != RoundsNothing ||
      (n->bits == 16 && weights->constant.tensor.element == ElementBF16) ||
      sketchTensor(opOperand(matcher->root, 0)).element != ElementF32)
    return false;
  int64_t depth = weights->tensor.shape.sizes[weights->depthAxis];
  if (n->bits == 4 && isSensitive(weights, depth))
    n->bits = 8;
  n->padding = roundUp(depth, ScaleBlock) - depth;
  if (weights->constant.count < FewestWeights)
    return refuse(matcher, "the weights are too few to matter");
  if (3 * n->padding > depth && n->bits < 16)
    return refuse(matcher, "the channels are too few to fill their blocks");
  if (8 * n->padding > depth && n->bits == 16)
    n->padding = 0;
  needFpMode(matcher, ElementF32, FpRelaxed);
  return fitBfloat(matcher, weights);
}

static void describe(const void *data, Sketch *sketch) {
  const Narrowing *n = data;
  sketchChanges(sketch, n->weights.user)->operands[n->weights.operand].element =
      n->bits == 16 ? ElementBF16 : ElementI8;
  sketch->newWeightBits = n->bits;
  sketch->newInputBits = 32;
  sketch->unscored = opKind(n->weights.user) == OpGather;
}

static MlirValue buildBlocks(const Narrowing *n, Rewriter *rewriter, const Elements *values) {
  const Shape *shape = &values->tensor.shape;
  int64_t inner = sizeOfAxes(shape, n->weights.depthAxis + 1, shape->rank);
  Tensor blocks = values->tensor, list = blocks;
  blocks.shape = (Shape){3, {values->count / ScaleBlock / inner, ScaleBlock, inner}};
  list.shape = (Shape){3, {blocks.shape.sizes[0], 1, inner}};
  Tensor bytes = retyped(rewriter, blocks, ElementI8);
  Elements numbers = elementsCreate(rewriter->scratch, &bytes, false);
  Elements scales = elementsCreate(rewriter->scratch, &list, false);
  roundToBlocks(values->data, blocks.shape.sizes[0], inner, n->bits, numbers.data, scales.data);
  MlirValue wide = createWidening(rewriter, createVariant(rewriter, n->weights.source, &numbers));
  wide = createMul(rewriter, wide, createVariant(rewriter, n->weights.source, &scales),
                   typeOfTensor(&blocks));
  return createReshape(rewriter, wide, typeOfTensor(&values->tensor));
}

static Tensor widerBy(MlirValue value, int64_t channels) {
  Tensor tensor = sketchTensor(value);
  tensor.shape.sizes[tensor.shape.rank - 1] = channels;
  return tensor;
}

static void padInput(Rewriter *rewriter, MlirOperation op, int64_t depth, int64_t padding) {
  Tensor padded = widerBy(opOperand(op, 0), depth + padding);
  int64_t amounts[2 * MaxRank] = {0};
  amounts[(2 * padded.shape.rank) - 1] = padding;
  MlirValue operands[] = {
      opOperand(op, 0), createShape(rewriter, amounts, 2 * padded.shape.rank), {NULL}};
  operands[2] = createScalar(rewriter, ElementF32, 0);
  replaceOperand(rewriter, op, 0,
                 createOp(rewriter, OpPad, typeOfTensor(&padded), operands, 3, NULL, 0));
}

static void gatherAndCut(Rewriter *rewriter, MlirOperation op, MlirValue table, int64_t depth,
                         int64_t padding) {
  Tensor wide = widerBy(opResult(op), depth + padding), kept = widerBy(opResult(op), depth);
  MlirValue operands[3] = {createCopy(rewriter, op, typeOfTensor(&wide), &table, 1)};
  operands[1] = createShape(rewriter, (int64_t[3]){0}, 3);
  operands[2] = createShape(rewriter, kept.shape.sizes, 3);
  replaceOp(rewriter, op, createOp(rewriter, OpSlice, opResultType(op), operands, 3, NULL, 0));
}

static void build(const void *data, Rewriter *rewriter) {
  const Narrowing *n = data;
  const Weights *weights = &n->weights;
  int64_t depth = weights->tensor.shape.sizes[weights->depthAxis];
  Elements values = readWeights(rewriter->scratch, weights, n->padding ? ScaleBlock : 1);
  MlirValue narrow = n->bits == 16
                         ? createWidening(rewriter, createBfloats(rewriter, weights, &values))
                         : buildBlocks(n, rewriter, &values);
  OpList users = usersOfWeights(rewriter->scratch, weights);
  for (int i = 0; i < users.count; i++) {
    MlirOperation user = users.items[i];
    bool gathers = opKind(user) == OpGather;
    insertBefore(rewriter, user);
    if (gathers && n->padding) {
      gatherAndCut(rewriter, user, narrow, depth, n->padding);
      continue;
    }
    replaceOperand(rewriter, user, weights->operand, narrow);
    if (n->padding)
      padInput(rewriter, user, depth, n->padding);
    if (!gathers && n->bits < 16)
      setInputRounding(user, RoundsToBlocks);
  }
}

const Rule narrowWeightsRule = {
    .name = "narrow-weights",
    .summary = "the weights were rounded to fewer bits",
    .roots = TraitAnchor | TraitOther,
    .matchSize = sizeof(Narrowing),
    .match = match,
    .describe = describe,
    .build = build,
};
