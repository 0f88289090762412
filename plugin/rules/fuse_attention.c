// matmul(softmax(f(matmul(q, k))), v)  ->  the same, with tensormorph.attention on the outer matmul
// f is any elementwise work, such as a scale and a mask. Nothing else uses the softmax. The graph
// stays whole, for back ends that do not read the mark.
#include "plugin/ir/function.h"
#include "plugin/ir/softmax.h"
#include "plugin/rules/rule.h"

#include <mlir-c/BuiltinAttributes.h>

// Ops that are looked at on the way from the softmax to the first product.
enum { MostVisited = 64 };

static bool comesFromProduct(MlirValue scores) {
  MlirValue queue[MostVisited] = {scores};
  for (int next = 0, count = 1; next < count; next++) {
    MlirOperation op = definingOp(queue[next]);
    if (opKind(op) == OpMatmul)
      return true;
    int operands = !mlirValueEqual(beforeReshape(queue[next]), queue[next]);
    if (opHasTrait(op, TraitElementwise))
      operands = dataOperandCount(op);
    for (int i = 0; i < operands && count < MostVisited; i++)
      queue[count++] = opOperand(op, i);
  }
  return false;
}

static bool match(Matcher *matcher, void *matmul) {
  *(MlirOperation *)matmul = matcher->root;
  Softmax softmax;
  if (hasAttribute(matcher->root, ATTENTION_ATTRIBUTE) ||
      !softmaxOf(opOperand(matcher->root, 0), &softmax) || !comesFromProduct(softmax.scores))
    return false;
  needFpMode(matcher, ElementF32, FpRelaxed);
  return !softmax.shared || refuse(matcher, "the attention weights have other users");
}

static void build(const void *data, Rewriter *rewriter) {
  setAttribute(*(const MlirOperation *)data, ATTENTION_ATTRIBUTE,
               mlirUnitAttrGet(rewriter->at.context));
}

const Rule fuseAttentionRule = {
    .name = "fuse-attention",
    .summary = "attention was marked, to run as one kernel",
    .roots = TraitMatmul,
    .matchSize = sizeof(MlirOperation),
    .match = match,
    .build = build,
};
