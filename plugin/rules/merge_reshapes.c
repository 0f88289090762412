// reshape(reshape(x))  ->  reshape(x)
#include "plugin/rules/rule.h"

static bool match(Matcher *matcher, void *outer) {
  *(MlirOperation *)outer = matcher->root;
  return matcher->kind == OpReshape && opKind(opProducer(matcher->root, 0)) == OpReshape;
}

static void build(const void *data, Rewriter *rewriter) {
  MlirOperation outer = *(const MlirOperation *)data;
  replaceOperand(rewriter, outer, 0, opOperand(opProducer(outer, 0), 0));
}

const Rule mergeReshapesRule = {
    .name = "merge-reshapes",
    .summary = "two reshapes became one",
    .roots = TraitMovement,
    .matchSize = sizeof(MlirOperation),
    .match = match,
    .build = build,
};
