#include "plugin/kernels/fuse/attention.h"

// Beside any score of a sane size, one that a mask takes this low has a weight of exactly zero.
static const double maskedScore = -1e30;

// A model has a few masks, which its layers share.
enum { MostComparedReaches = 8 };

typedef struct Reach {
  const void *block;
  Program mask;
  Size keyCount;
  View firstKeys, endKeys;
} Reach;

static bool isUniformTerm(const Term *term) {
  return term->kind == TermLoad && isUniform(&term->view);
}

// Whether the op keeps a moderate score moderate, and a masked one masked, whatever the score is.
static bool passesScore(const Program *scores, const Term *term, const bool *isScore) {
  const int *operands = term->operands;
  switch (term->operation.kind) {
  case OpAdd:
  case OpSub:
  case OpTanh:
  case OpClamp:
  case OpMaximum:
  case OpMinimum:
    return true;
  case OpSelect:
    return !isScore[operands[0]];
  case OpMul:
    return isUniformTerm(&scores->terms[operands[0]]) || isUniformTerm(&scores->terms[operands[1]]);
  default:
    return term->operation.kind == OpDivf && isUniformTerm(&scores->terms[operands[1]]);
  }
}

// The scores for products of zero, which tell the masked keys. False if they do not.
static bool maskOf(Sequence *sequence, const Program *scores, Program *mask) {
  bool *isScore = ARENA_NEW(sequence->arena, bool, scores->count), varies = false;
  *mask = copyProgram(sequence->arena, scores, 0);
  for (int i = 0; i < scores->count; i++) {
    Term *term = &mask->terms[i];
    for (int k = 0; k < term->operation.arity; k++)
      isScore[i] |= isScore[term->operands[k]];
    if (isScore[i] && !passesScore(scores, term, isScore))
      return false;
    varies |= term->kind == TermLoad && !isUniformTerm(term);
    if (term->kind == TermNest) {
      isScore[i] = true;
      term->kind = TermLoad;
      term->view = uniformConstant(sequence->constants, ElementF32, 0, scores->size);
    }
  }
  return varies;
}

// Leaves one of each run of matrices that have the same mask, and gives the runs' length.
static Size dropRepeats(Program *mask, const Attention *a) {
  Size repeats = a->matrices, each = sizeMul(a->rows, a->keyCount);
  Layout matrices, one;
  for (Term *term = mask->terms; term < mask->terms + mask->count; term++) {
    if (term->kind != TermLoad)
      continue;
    if (!splitLayout(&term->view.layout, each, &matrices, &one) ||
        !sameSize(innermostDigit(&matrices).stride, 0))
      return sized(1);
    repeats = evenRun(&matrices, repeats);
  }
  for (Term *term = mask->terms; term < mask->terms + mask->count; term++) {
    if (term->kind != TermLoad)
      continue;
    splitLayout(&term->view.layout, each, &matrices, &one);
    Digit last = matrices.digits[--matrices.count];
    appendDigit(&matrices, sizeDiv(last.size, repeats), 0);
    appendLayout(&matrices, &one);
    term->view.layout = matrices;
  }
  mask->size = sizeMul(sizeDiv(a->matrices, repeats), each);
  return repeats;
}

static int appendUniform(Sequence *sequence, Program *program, Element element, double value) {
  View view = uniformConstant(sequence->constants, element, value, program->size);
  return appendTerm(program, &(Term){TermLoad, .view = view});
}

// For each row, the least number of a key that is not masked, or one more than the greatest.
static View findKeys(Sequence *sequence, const Reach *reach, OpKind kind) {
  enum { AddedTerms = 5 };
  bool last = kind == OpReduceMax;
  Size rows = sizeDiv(reach->mask.size, reach->keyCount);
  Program p = copyProgram(sequence->arena, &reach->mask, AddedTerms);
  int score = p.count - 1, limit = appendUniform(sequence, &p, ElementF32, maskedScore);
  View numbers = newBuffer(sequence->arena, BufferCounting, ElementI32,
                           &(Dims){1, {sizeAdd(reach->keyCount, 1)}});
  numbers.offset = sized(last);
  numbers.layout = stridedLayout(rows, 0);
  appendDigit(&numbers.layout, reach->keyCount, 1);
  Term choice = {TermOp, .operation = {OpSelect, 3, .result = ElementI32}};
  choice.operands[0] =
      appendTerm(&p, &(Term){TermOp, .operands = {limit, score},
                             .operation = {OpGreaterEqual, 2, .result = ElementBool}});
  choice.operands[1] = appendUniform(sequence, &p, ElementI32, last ? 0 : INT32_MAX);
  choice.operands[2] = appendTerm(&p, &(Term){TermLoad, .view = numbers});
  appendTerm(&p, &choice);
  p.element = ElementI32;

  Tail tail = {{ARENA_NEW(sequence->arena, Term, 1), 1, ElementI32, rows},
               newBuffer(sequence->arena, BufferOwned, ElementI32, &(Dims){1, {rows}})};
  tail.program.terms->kind = TermNest;
  addKernel(sequence, KernelReduction)->reduction =
      (Reduction){kind, rows, reach->keyCount, sized(1), p, .tail = tail};
  return tail.output;
}

static const Reach *reachOf(Sequence *sequence, const Program *mask, Size keyCount) {
  int count = sequence->reaches.count;
  for (int i = count - 1; i >= larger(0, count - MostComparedReaches); i--) {
    const Reach *old = sequence->reaches.items[i];
    if (old->block == sequence->block && sameSize(old->keyCount, keyCount) &&
        programsEqual(&old->mask, mask))
      return old;
  }
  Reach *reach = ARENA_NEW(sequence->arena, Reach, 1);
  *reach = (Reach){sequence->block, *mask, .keyCount = keyCount};
  reach->firstKeys = findKeys(sequence, reach, OpReduceMin);
  reach->endKeys = findKeys(sequence, reach, OpReduceMax);
  LIST_PUSH(sequence->arena, sequence->reaches, reach);
  return reach;
}

static View byMatrix(Sequence *sequence, View view, Size each) {
  while (!splitLayout(&view.layout, each, &(Layout){0}, &(Layout){0}))
    view = denseCopy(sequence, &view);
  return view;
}

void addAttention(Sequence *sequence, const Link *product, const Link *link) {
  const Node *node = link->node;
  const Window *w = &node->nest.window;
  Attention a = {.matrices = w->batch,
                 .rows = w->y.size,
                 .keyCount = w->channels,
                 .width = known(lastSize(node)),
                 .scores = product ? product->tail.program : link->input,
                 .emptyRows = node->nest.emptyRows,
                 .rounding = node->nest.rounding,
                 .tail = link->tail};
  a.values = byMatrix(sequence, node->inputs[NestWeights]->view, sizeMul(a.keyCount, a.width));
  if (product) {
    const Node *keys = product->node->inputs[NestWeights];
    a.depth = known(product->node->nest.window.channels);
    a.queries = product->input;
    a.keys = keys->view;
    while (!transposeView(&a.keys, &keys->shape, (int64_t[]){0, 2, 1}))
      a.keys = denseCopy(sequence, &a.keys);
    a.keys = byMatrix(sequence, a.keys, sizeMul(a.keyCount, a.depth));
  }
  Program mask;
  if (product && maskOf(sequence, &a.scores, &mask)) {
    a.repeats = dropRepeats(&mask, &a);
    const Reach *reach = reachOf(sequence, &mask, a.keyCount);
    a.firstKeys = reach->firstKeys;
    a.endKeys = reach->endKeys;
  }
  addKernel(sequence, KernelAttention)->attention = a;
}
