#include "plugin/kernels/schedule/summary.h"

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
  describeMore(&summary, "%lld elements", (long long)map->program.size);
  addTail(map, &summary);
  return summary;
}

Summary summarizeProduct(const Product *p) {
  const Window *w = &p->window;
  Summary summary = {.kind = kindName(p->kind),
                     .flops = 2.0 * (double)(outputPixels(w) * p->columns) * (double)depthOf(p),
                     .bytes = viewBytes(&p->weights)};
  describeMore(&summary, "%lldx%lldx%lld, %lld->%lld, %lldx%lld/%lld", (long long)w->batch,
               (long long)w->y.outputs, (long long)w->x.outputs, (long long)w->channels,
               (long long)p->columns, (long long)w->y.taps, (long long)w->x.taps,
               (long long)w->x.stride);
  addProgram(&p->input, &summary);
  addTail(&p->tail, &summary);
  return summary;
}

static Summary summarizeChannelwise(const Channelwise *op) {
  const Window *w = &op->window;
  double taps = (double)(w->y.taps * w->x.taps * op->tail.program.size);
  Summary summary = {.kind = kindName(op->kind),
                     .flops = op->kind == OpDepthwiseConv2d ? 2 * taps : taps,
                     .bytes = viewBytes(&op->input)};
  describeMore(&summary, "%lldx%lldx%lld, %lld, %lldx%lld/%lld", (long long)w->batch,
               (long long)w->y.outputs, (long long)w->x.outputs, (long long)columnsOf(op),
               (long long)w->y.taps, (long long)w->x.taps, (long long)w->x.stride);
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
  Summary summary = {.kind = "reduce", .flops = (double)r->input.size};
  describeMore(&summary, "%lldx%lld of %lld", (long long)r->outer, (long long)r->inner,
               (long long)r->length);
  addProgram(&r->input, &summary);
  addTail(&r->tail, &summary);
  return summary;
}

Summary summarizeResize(const Resize *resize) {
  Summary summary = {.kind = "resize", .bytes = viewBytes(&resize->input)};
  describeMore(&summary, "%lldx%lldx%lld, %lld, %s", (long long)resize->batch,
               (long long)resize->y.outputs, (long long)resize->x.outputs,
               (long long)resize->channels, resize->bilinear ? "bilinear" : "nearest");
  addTail(&resize->tail, &summary);
  return summary;
}

int threadsFor(const Settings *settings, const Summary *summary) {
  const Costs *costs = settings->target->costs;
  return summary->flops > costs->wakeFlops || summary->bytes > costs->wakeBytes ? settings->threads
                                                                                : 1;
}
