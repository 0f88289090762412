// gather(x, [k, k + 1, ...])  ->  slice(x)
// gather(x, [k, k, ...])      ->  tile(slice(x)), if x is constant: the slice folds, and the tile
//                                 can become a broadcast
// The indices are constant, in range and the same for each batch.
#include "plugin/rules/rule.h"

typedef struct {
  MlirOperation gather;
  Tensor slice;
  int64_t first, repeats;
} Window;

static bool stepsBy(const Constant *indices, int64_t step) {
  int64_t width = indices->tensor.shape.sizes[1], first = constantInteger(indices, 0);
  for (int64_t i = 0; i < indices->count; i++)
    if (constantInteger(indices, i) != first + (i % width * step))
      return false;
  return true;
}

static bool match(Matcher *matcher, void *data) {
  Window *window = data;
  MlirOperation gather = window->gather = matcher->root;
  Constant indices;
  Tensor values;
  if (matcher->kind != OpGather || !constantOf(opOperand(gather, 1), &indices) ||
      !tensorOf(opOperand(gather, 0), &values) || elementCount(&values.shape) < 0 ||
      !tensorOf(opResult(gather), &window->slice) || elementCount(&window->slice.shape) < 0)
    return false;
  int64_t width = indices.tensor.shape.sizes[1];
  window->first = constantInteger(&indices, 0);
  if (window->first < 0 || window->first >= values.shape.sizes[1])
    return refuse(matcher, "an index is out of range");
  window->repeats = 1;
  if (window->first + width <= values.shape.sizes[1] && stepsBy(&indices, 1))
    return true;
  window->repeats = width;
  window->slice.shape.sizes[1] = 1;
  return opHasTrait(opProducer(gather, 0), TraitConstant) && stepsBy(&indices, 0);
}

static void build(const void *data, Rewriter *rewriter) {
  const Window *window = data;
  MlirValue starts = createShape(rewriter, (int64_t[]){0, window->first, 0}, 3);
  MlirValue operands[] = {opOperand(window->gather, 0), starts,
                          createShape(rewriter, window->slice.shape.sizes, 3)};
  MlirValue value = createOp(rewriter, OpSlice, typeOfTensor(&window->slice), operands, 3, NULL, 0);
  if (window->repeats > 1) {
    MlirValue tiled[] = {value, createShape(rewriter, (int64_t[]){1, window->repeats, 1}, 3)};
    value = createOp(rewriter, OpTile, opResultType(window->gather), tiled, 2, NULL, 0);
  }
  replaceOp(rewriter, window->gather, value);
}

const Rule gatherToSliceRule = {
    .name = "gather-to-slice",
    .summary = "a gather of neighbouring rows became a slice",
    .roots = TraitOther,
    .matchSize = sizeof(Window),
    .match = match,
    .build = build,
};
