#include "plugin/kernels/schedule/summary.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Appends to the description, as far as it has room.
__attribute__((format(printf, 2, 3))) static void describeMore(Summary *summary, const char *format,
                                                               ...) {
  size_t used = strlen(summary->description);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(summary->description + used, sizeof summary->description - used, format, arguments);
  va_end(arguments);
}

// The only conversion is $, for the next of the sizes.
static void describeSizes(Summary *summary, const char *format, const Size *sizes) {
  for (; *format; format++) {
    if (*format == '$' && isKnown(*sizes++))
      describeMore(summary, "%lld", (long long)known(sizes[-1]));
    else
      describeMore(summary, "%c", *format == '$' ? '?' : *format);
  }
}

static double countAsReal(Size size) { return (double)typical(size); }

static void addProgram(const Program *program, Summary *summary) {
  for (int i = 0; i < program->count; i++) {
    const Term *term = &program->terms[i];
    if (term->kind == TermLoad)
      summary->bytes += viewBytes(&term->view);
    else if (term->kind == TermOp)
      describeMore(summary, ", %s", strchr(opKindName(term->operation.kind), '.') + 1);
  }
}

static void addTail(const Tail *tail, Summary *summary) {
  addProgram(&tail->program, summary);
  summary->bytes += viewBytes(&tail->output);
}

static const char *kindName(OpKind kind) {
  static const char *const names[OpKindCount] = {
      [OpConv2d] = "conv",        [OpTransposeConv2d] = "transposed_conv",
      [OpMatmul] = "matmul",      [OpDepthwiseConv2d] = "depthwise",
      [OpMaxPool2d] = "max_pool", [OpAvgPool2d] = "avg_pool"};
  return names[kind];
}

Summary summarizeMap(const Tail *map) {
  Summary summary = {.kind = plainView(&map->program) ? "copy" : "elementwise"};
  describeSizes(&summary, "$ elements", &map->program.size);
  addTail(map, &summary);
  return summary;
}

Summary summarizeProduct(const Product *p) {
  const Window *w = &p->window;
  Summary summary = {.kind = kindName(p->kind),
                     .flops = 2 * countAsReal(outputPixels(w)) * countAsReal(weightCount(p)),
                     .bytes = viewBytes(&p->weights)};
  describeSizes(&summary, "$x$x$, $->$, $x$/$",
                (Size[]){w->batch, w->y.outputs, w->x.outputs, w->channels, p->columns,
                         sized(w->y.taps), sized(w->x.taps), sized(w->x.stride)});
  addProgram(&p->input, &summary);
  addTail(&p->tail, &summary);
  return summary;
}

static Summary summarizeChannelwise(const Channelwise *op) {
  const Window *w = &op->window;
  double taps = (double)(w->y.taps * w->x.taps) * countAsReal(op->tail.program.size);
  Summary summary = {.kind = kindName(op->kind),
                     .flops = op->kind == OpDepthwiseConv2d ? 2 * taps : taps,
                     .bytes = viewBytes(&op->input)};
  describeSizes(&summary, "$x$x$, $, $x$/$",
                (Size[]){w->batch, w->y.outputs, w->x.outputs, sized(columnsOf(op)),
                         sized(w->y.taps), sized(w->x.taps), sized(w->x.stride)});
  addTail(&op->tail, &summary);
  return summary;
}

static void addLink(Summary *summary, const Summary *link, const Tail *passedOn) {
  summary->flops += link->flops;
  summary->bytes += link->bytes - (passedOn ? 2 * viewBytes(&passedOn->output) : 0);
  describeMore(summary, *summary->description ? "; %s %s" : "%s %s", link->kind, link->description);
}

Summary summarizeChain(const Chain *chain) {
  Summary link = summarizeChannelwise(&chain->middle), summary = {.kind = "chain"};
  if (!chain->before && !chain->after)
    return link;
  if (chain->before) {
    Summary before = summarizeProduct(chain->before);
    addLink(&summary, &before, &chain->before->tail);
  }
  addLink(&summary, &link, chain->after ? &chain->middle.tail : NULL);
  if (chain->after) {
    Summary after = summarizeProduct(chain->after);
    addLink(&summary, &after, NULL);
  }
  return summary;
}

Summary summarizeReduction(const Reduction *r) {
  Summary summary = {.kind = r->kind == OpArgmax ? "argmax" : "reduce",
                     .flops = countAsReal(r->input.size)};
  describeSizes(&summary, "$x$ of $", (Size[]){r->outer, r->inner, r->length});
  addProgram(&r->input, &summary);
  addTail(&r->tail, &summary);
  return summary;
}

Summary summarizeResize(const Resize *resize) {
  Summary summary = {.kind = "resize", .bytes = viewBytes(&resize->input)};
  describeSizes(&summary, resize->bilinear ? "$x$x$, $, bilinear" : "$x$x$, $, nearest",
                (Size[]){resize->batch, resize->y.outputs, resize->x.outputs, resize->channels});
  addTail(&resize->tail, &summary);
  return summary;
}

Summary summarizeIndexing(const Indexing *op) {
  double moved = countAsReal(sizeMul(layoutSize(&op->indices.layout), op->columns)) *
                 elementBytes(op->table.buffer->element);
  Summary summary = {.kind = op->updates.buffer ? "scatter" : "gather",
                     .bytes = moved + viewBytes(&op->indices)};
  describeSizes(&summary, "$x$ rows of $", (Size[]){op->batch, op->count, op->columns});
  if (op->updates.buffer)
    summary.bytes += viewBytes(&op->updates);
  else
    addTail(&op->tail, &summary);
  return summary;
}

Summary summarizeSort(const Sort *sort) {
  enum { ComparisonsPerRound = 32 };
  Summary summary = {.kind = "sort",
                     .flops = countAsReal(sort->keys.size) +
                              (ComparisonsPerRound * countAsReal(sort->tail.program.size))};
  describeSizes(&summary, "$x$ of $", (Size[]){sort->lines, sort->count, sort->length});
  addProgram(&sort->keys, &summary);
  addTail(&sort->tail, &summary);
  return summary;
}

Summary summarizeAttention(const Attention *a) {
  Summary summary = {.kind = "attention",
                     .flops = 2 * countAsReal(a->scores.size) * (double)(a->depth + a->width),
                     .bytes = viewBytes(&a->values) + (a->depth > 0 ? viewBytes(&a->keys) : 0)};
  describeSizes(&summary, "$x$x$, $->$",
                (Size[]){a->matrices, a->rows, a->keyCount, sized(a->depth), sized(a->width)});
  addProgram(&a->queries, &summary);
  addProgram(&a->scores, &summary);
  addTail(&a->tail, &summary);
  return summary;
}

int64_t mostPartsOf(const Target *target, const Summary *summary) {
  const Costs *costs = target->costs;
  double wakes = fmax(summary->flops / costs->wakeFlops, summary->bytes / costs->wakeBytes);
  return 1 + (int64_t)fmin(wakes, INT16_MAX);
}

int threadsFor(const Settings *settings, const Summary *summary) {
  return mostPartsOf(settings->target, summary) > 1 ? settings->threads : 1;
}
