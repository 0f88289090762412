// transpose(tensor.cast(x))  ->  tensor.cast(transpose(x))
// The cast only hides sizes, so the transpose gets the more static type. A cast that states a size
// is a claim about x and stays. A cast that ends at the type where it began goes.
#include "plugin/rules/rule.h"

#include <mlir-c/BuiltinTypes.h>

typedef struct {
  MlirOperation root, cast;
  Permutation permutation;
  Tensor permuted;
} Move;

// Whether `loose` says nothing about the shape that `tight` does not.
static bool onlyHidesSizes(const Tensor *tight, MlirValue loose) {
  Tensor tensor;
  if (!tensorOf(loose, &tensor))
    return mlirTypeIsAUnrankedTensor(mlirValueGetType(loose));
  for (int axis = 0; axis < tensor.shape.rank; axis++)
    if (tensor.shape.sizes[axis] != DynamicSize &&
        tensor.shape.sizes[axis] != tight->shape.sizes[axis])
      return false;
  return tensor.shape.rank == tight->shape.rank;
}

static bool match(Matcher *matcher, void *data) {
  Move *move = data;
  Tensor input;
  move->root = matcher->root;
  move->cast = opProducer(move->root, 0);
  if (opKind(move->cast) != OpTensorCast || !permutationOf(move->root, &move->permutation) ||
      !tensorOf(opOperand(move->cast, 0), &input) || input.shape.rank != move->permutation.rank)
    return false;
  if (!onlyHidesSizes(&input, opResult(move->cast)))
    return refuse(matcher, "the cast refines the type");
  for (int axis = 0; axis < input.shape.rank; axis++)
    if (input.shape.sizes[axis] == 0)
      return refuse(matcher, "TOSA ops take no empty tensors");
  move->permuted = permuteTensor(&input, &move->permutation);
  for (int axis = 0; axis < sketchTensor(opResult(move->root)).shape.rank; axis++) {
    int64_t size = sketchTensor(opResult(move->root)).shape.sizes[axis];
    if (size != DynamicSize && move->permuted.shape.sizes[axis] != DynamicSize &&
        size != move->permuted.shape.sizes[axis])
      return refuse(matcher, "the types disagree about a size");
  }
  return true;
}

static void describe(const void *data, Sketch *sketch) {
  const Move *move = data;
  sketchRemoves(sketch, move->root);
  sketchAdds(sketch, OpTranspose, &move->permuted, 1);
}

static void build(const void *data, Rewriter *rewriter) {
  const Move *move = data;
  MlirValue value = createTranspose(rewriter, opOperand(move->cast, 0), &move->permutation,
                                    typeOfTensor(&move->permuted));
  if (!haveSameType(value, opResult(move->root)))
    value = createCopy(rewriter, move->cast, opResultType(move->root), &value, 1);
  replaceOp(rewriter, move->root, value);
}

const Rule transposeBeforeCastRule = {
    .name = "transpose-before-cast",
    .summary = "the transpose moved before a cast that hides sizes",
    .roots = TraitTranspose,
    .matchSize = sizeof(Move),
    .match = match,
    .describe = describe,
    .build = build,
};

static bool matchIdentity(Matcher *matcher, void *data) {
  Move *move = data;
  Tensor input;
  move->root = move->cast = matcher->root;
  if (matcher->kind != OpTensorCast)
    return false;
  MlirValue middle = opOperand(move->root, 0);
  if (haveSameType(middle, opResult(move->root)))
    return true;
  move->cast = definingOp(middle);
  return opKind(move->cast) == OpTensorCast && tensorOf(opOperand(move->cast, 0), &input) &&
         haveSameType(opOperand(move->cast, 0), opResult(move->root)) &&
         onlyHidesSizes(&input, middle);
}

static void describeIdentity(const void *data, Sketch *sketch) {
  sketchRemoves(sketch, ((const Move *)data)->root);
}

static void buildIdentity(const void *data, Rewriter *rewriter) {
  const Move *move = data;
  replaceOp(rewriter, move->root, opOperand(move->cast, 0));
}

const Rule dropTensorCastRule = {
    .name = "drop-tensor-cast",
    .summary = "the cast changed nothing",
    .roots = TraitOther,
    .matchSize = sizeof(Move),
    .match = matchIdentity,
    .describe = describeIdentity,
    .build = buildIdentity,
};
