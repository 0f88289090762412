// x Wq + bq, x Wk + bk, x Wv + bv  ->  three slices of x [Wq Wk Wv] + [bq bk bv]
// They lead to one marked attention, and nothing else uses their weights. Two will do, as for the
// keys and values of cross-attention. A bias may be missing.
#include "plugin/ir/function.h"
#include "plugin/ir/softmax.h"
#include "plugin/rules/common/affine.h"
#include "plugin/rules/rule.h"

enum { MostVisited = 128, MostProjections = 3 };

typedef struct {
  MlirOperation matmul;
  Constant weights;
  AffineStep bias; // without an op if there is none
} Projection;

typedef struct {
  Projection parts[MostProjections];
  int count;
  int64_t columns;
} Fusion;

static int64_t columnsOf(const Projection *part) { return part->weights.tensor.shape.sizes[2]; }

static bool projectionOf(MlirOperation op, Projection *part) {
  Tensor result;
  *part = (Projection){.matmul = op};
  if (!constantOf(opOperand(op, 1), &part->weights) || !tensorOf(opResult(op), &result) ||
      result.element != ElementF32 || part->weights.tensor.element != ElementF32 ||
      result.shape.sizes[0] != 1 || result.shape.sizes[2] != columnsOf(part))
    return false;
  MlirValue value = opResult(op);
  int axis = 2;
  AffineStep *bias = &part->bias;
  if (!affineStepOf(nextUser(&value, &axis), bias) || bias->kind != StepAdd || axis == NoAxis ||
      bias->constant.count != columnsOf(part) ||
      bias->constant.tensor.shape.sizes[axis] != columnsOf(part))
    bias->op = (MlirOperation){NULL};
  return !hasFusedActivation(op) && !hasAttribute(op, ATTENTION_ATTRIBUTE);
}

static int operandsToFollow(MlirOperation op) {
  if (opIs(op, "tensor.reshape"))
    return 1;
  if (opIs(op, "func.call") || opKind(op) == OpScatter)
    return opOperandCount(op);
  return opHasTrait(op, TraitElementwise | TraitMovement | TraitReduction) ? dataOperandCount(op)
                                                                           : 0;
}

// The nearest projections before the attention, through its first product.
static int findProjections(MlirOperation attention, Projection *found) {
  MlirOperation queue[MostVisited] = {attention};
  int projections = 0;
  for (int next = 0, count = 1, products = 0; next < count && projections < MostProjections;
       next++) {
    MlirOperation op = queue[next];
    int operands = operandsToFollow(op);
    if (opKind(op) == OpMatmul && projectionOf(op, &found[projections]))
      projections++;
    else if (opKind(op) == OpMatmul && products++ < 2)
      operands = 2;
    for (int i = 0; i < operands && count < MostVisited; i++) {
      int seen = 0;
      queue[count] = opProducer(op, i);
      while (!mlirOperationEqual(queue[seen], queue[count]))
        seen++;
      count += seen == count && !mlirOperationIsNull(queue[count]) &&
               !opHasTrait(queue[count], TraitConstant) && inSameBlock(queue[count], attention);
    }
  }
  return projections;
}

static bool match(Matcher *matcher, void *data) {
  Fusion *fusion = data;
  Projection found[MostProjections];
  int count =
      hasAttribute(matcher->root, ATTENTION_ATTRIBUTE) ? findProjections(matcher->root, found) : 0;
  for (int first = 0; first < count && fusion->count < 2; first++) {
    *fusion = (Fusion){0};
    for (int i = first; i < count; i++) {
      if (mlirValueEqual(opOperand(found[i].matmul, 0), opOperand(found[first].matmul, 0))) {
        fusion->parts[fusion->count++] = found[i];
        fusion->columns += columnsOf(&found[i]);
      }
    }
  }
  if (fusion->count < 2)
    return false;
  for (int i = 0; i < fusion->count; i++)
    if (!hasOneUse(opOperand(fusion->parts[i].matmul, 1)) || fusion->parts[i].weights.splat)
      return refuse(matcher, "joining the weights would store one of them again");
  return fusion->columns * fusion->parts[0].weights.tensor.shape.sizes[1] <= MaxConstantElements ||
         refuse(matcher, "the joined weights would be too large");
}

static MlirValue joinWeights(const Fusion *fusion, Rewriter *rewriter) {
  Tensor joined = fusion->parts[0].weights.tensor;
  joined.shape.sizes[2] = fusion->columns;
  Elements elements = elementsCreate(rewriter->scratch, &joined, false);
  Strides to = denseStrides(&joined.shape);
  for (const Projection *part = fusion->parts; part < fusion->parts + fusion->count; part++) {
    const Shape *shape = &part->weights.tensor.shape;
    Strides from = denseStrides(shape);
    elementsCopy(&elements, &to, &part->weights, &from, shape->sizes, shape->rank);
    to.offset += columnsOf(part);
  }
  return createConstant(rewriter, &elements);
}

// Adding -0 changes nothing.
static MlirValue addBiases(const Fusion *fusion, Rewriter *rewriter, MlirValue product) {
  Tensor joined = fusion->parts[0].weights.tensor;
  joined.shape = (Shape){3, {1, 1, fusion->columns}};
  Elements elements = elementsCreate(rewriter->scratch, &joined, false);
  int64_t column = 0;
  bool any = false;
  for (const Projection *part = fusion->parts; part < fusion->parts + fusion->count; part++) {
    bool biased = !mlirOperationIsNull(part->bias.op);
    any |= biased;
    for (int64_t i = 0; i < columnsOf(part); i++)
      elementsSetReal(&elements, column++, biased ? constantReal(&part->bias.constant, i) : -0.0);
  }
  if (!any)
    return product;
  MlirValue operands[] = {product, createConstant(rewriter, &elements)};
  return createOp(rewriter, OpAdd, mlirValueGetType(product), operands, 2, NULL, 0);
}

static void build(const void *data, Rewriter *rewriter) {
  const Fusion *fusion = data;
  MlirOperation first = fusion->parts[0].matmul;
  for (int i = 1; i < fusion->count; i++)
    if (mlirOperationIsBeforeInBlock(fusion->parts[i].matmul, first))
      first = fusion->parts[i].matmul;
  insertBefore(rewriter, first);
  rewriter->at.location = mlirOperationGetLocation(first);
  Tensor result = sketchTensor(opResult(first));
  result.shape.sizes[2] = fusion->columns;
  MlirValue operands[] = {opOperand(first, 0), joinWeights(fusion, rewriter)};
  MlirValue joined =
      addBiases(fusion, rewriter, createCopy(rewriter, first, typeOfTensor(&result), operands, 2));
  int64_t starts[3] = {0};
  for (const Projection *part = fusion->parts; part < fusion->parts + fusion->count; part++) {
    Shape sizes = sketchTensor(opResult(part->matmul)).shape;
    MlirValue box[] = {joined, createShape(rewriter, starts, 3), {NULL}};
    box[2] = createShape(rewriter, sizes.sizes, 3);
    replaceOp(rewriter, part->matmul,
              createOp(rewriter, OpSlice, opResultType(part->matmul), box, 3, NULL, 0));
    if (!mlirOperationIsNull(part->bias.op))
      replaceOp(rewriter, part->bias.op, stepInput(&part->bias));
    starts[2] += columnsOf(part);
  }
}

const Rule fuseProjectionsRule = {
    .name = "fuse-projections",
    .summary = "the projections of one attention became one product",
    .roots = TraitMatmul,
    .matchSize = sizeof(Fusion),
    .match = match,
    .build = build,
};
