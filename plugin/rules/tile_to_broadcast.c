// op(tile(x), y)  ->  op(x, y), for an elementwise op
// The tile repeats only unit axes, and another operand already has each size that it makes.
// matmul(a, tile(b))  ->  reshape(matmul(reshape(a), b)), if b is repeated along the batch: the
// batches of a become rows (tiled-matmul)
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation op;
  int operand;
} Broadcast;

static bool anotherOperandHas(MlirOperation op, int except, int axis, int64_t size) {
  for (int i = 0; i < dataOperandCount(op); i++) {
    Tensor other;
    if (i != except && tensorOf(opOperand(op, i), &other) && other.shape.sizes[axis] == size)
      return true;
  }
  return false;
}

static bool broadcastDoesIt(Matcher *matcher, int operand) {
  MlirOperation tile = opProducer(matcher->root, operand);
  Tensor input;
  int64_t multiples[MaxRank];
  if (opKind(tile) != OpTile || !tensorOf(opOperand(tile, 0), &input) ||
      sketchTensor(opResult(tile)).shape.rank != input.shape.rank ||
      shapeValues(opOperand(tile, 1), multiples, MaxRank) != input.shape.rank)
    return false;
  for (int axis = 0; axis < input.shape.rank; axis++)
    if (multiples[axis] != 1 && (multiples[axis] < 1 || input.shape.sizes[axis] != 1 ||
                                 !anotherOperandHas(matcher->root, operand, axis, multiples[axis])))
      return refuse(matcher, "broadcasting would not give the tile's shape");
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Broadcast *broadcast = data;
  int count = dataOperandCount(matcher->root);
  if (opHasTrait(matcher->root, TraitNoBroadcast))
    return false;
  for (*broadcast = (Broadcast){matcher->root, 0}; count > 1 && broadcast->operand < count;
       broadcast->operand++)
    if (broadcastDoesIt(matcher, broadcast->operand))
      return true;
  return false;
}

static void build(const void *data, Rewriter *rewriter) {
  const Broadcast *broadcast = data;
  replaceOperand(rewriter, broadcast->op, broadcast->operand,
                 opOperand(opProducer(broadcast->op, broadcast->operand), 0));
}

const Rule tileToBroadcastRule = {
    .name = "tile-to-broadcast",
    .summary = "the op broadcasts what the tile repeated",
    .roots = TraitElementwise,
    .matchSize = sizeof(Broadcast),
    .match = match,
    .build = build,
};

typedef struct {
  MlirOperation matmul;
  Tensor rows, product; // with the batch folded into the rows
} Rows;

static bool matchMatmul(Matcher *matcher, void *data) {
  Rows *found = data;
  Tensor once, tiled;
  if (matcher->kind != OpTile || !tensorOf(opOperand(matcher->root, 0), &once) ||
      !tensorOf(opResult(matcher->root), &tiled))
    return false;
  found->matmul = onlyUser(opResult(matcher->root));
  if (opKind(found->matmul) != OpMatmul ||
      !mlirOperationEqual(opProducer(found->matmul, 1), matcher->root) ||
      !tensorOf(opOperand(found->matmul, 0), &found->rows) ||
      !tensorOf(opResult(found->matmul), &found->product) || tiled.shape.sizes[0] == 1)
    return false;
  tiled.shape.sizes[0] = 1;
  if (!shapesEqual(&once.shape, &tiled.shape) || elementCount(&once.shape) < 0 ||
      elementCount(&found->rows.shape) < 0 || elementCount(&found->product.shape) < 0)
    return refuse(matcher, "the tile repeats more than the batch, or a size is dynamic");
  if (found->product.element == ElementOther)
    return refuse(matcher, "TOSA has no reshape for the result's element type");
  Shape *shapes[] = {&found->rows.shape, &found->product.shape};
  for (int i = 0; i < COUNT_OF(shapes); i++)
    *shapes[i] = (Shape){3, {1, sizeOfAxes(shapes[i], 0, 2), shapes[i]->sizes[2]}};
  return true;
}

static void buildMatmul(const void *data, Rewriter *rewriter) {
  const Rows *found = data;
  insertBefore(rewriter, found->matmul);
  rewriter->at.location = mlirOperationGetLocation(found->matmul);
  MlirValue operands[] = {
      createReshape(rewriter, opOperand(found->matmul, 0), typeOfTensor(&found->rows)),
      opOperand(opProducer(found->matmul, 1), 0)};
  MlirValue product =
      createCopy(rewriter, found->matmul, typeOfTensor(&found->product), operands, 2);
  replaceOp(rewriter, found->matmul, createReshape(rewriter, product, opResultType(found->matmul)));
}

const Rule tiledMatmulRule = {
    .name = "tiled-matmul",
    .summary = "the batches of a matmul with one tiled operand became its rows",
    .roots = TraitMovement,
    .matchSize = sizeof(Rows),
    .match = matchMatmul,
    .build = buildMatmul,
};
