#include "plugin/kernels/ir/print.h"

#include <inttypes.h>
#include <string.h>

void printLayout(Text *text, const Layout *layout) {
  textFormat(text, "[");
  for (int i = 0; i < layout->count; i++)
    textFormat(text, "%s%" PRId64 "*%" PRId64, i ? ", " : "", layout->digits[i].size,
               layout->digits[i].stride);
  textFormat(text, "]");
}

void printView(Printer *printer, const View *view) {
  static const char letters[] = {
      [BufferOwned] = 't', [BufferScratch] = 's', [BufferForeign] = 'x', [BufferConstant] = 'c'};
  const Buffer *buffer = view->buffer;
  if (pointerMapGet(&printer->numbers, buffer) < 0)
    pointerMapSet(printer->arena, &printer->numbers, buffer, (int)printer->numbers.count);
  textFormat(&printer->text, "%c%d:%s", letters[buffer->kind],
             pointerMapGet(&printer->numbers, buffer), elementName(buffer->element));
  if (view->offset != 0)
    textFormat(&printer->text, "+%" PRId64, view->offset);
  printLayout(&printer->text, &view->layout);
}

static const char *shortName(OpKind kind) { return strchr(opKindName(kind), '.') + 1; }

static void printOperand(Printer *printer, const char *name, const View *view) {
  if (!view->buffer)
    return;
  textFormat(&printer->text, "  %s: ", name);
  printView(printer, view);
  textFormat(&printer->text, "\n");
}

static void printTerm(Printer *printer, const Term *term) {
  if (term->kind == TermLoad) {
    printView(printer, &term->view);
    return;
  }
  textFormat(&printer->text, "%s",
             term->kind == TermNest ? "nest" : shortName(term->operation.kind));
  for (int k = 0; k < term->operation.arity; k++)
    textFormat(&printer->text, " %%%d", term->operands[k]);
}

static void printProgram(Printer *printer, const char *name, const Program *program) {
  textFormat(&printer->text, "  %s: ", name);
  for (int i = 0; i < program->count; i++) {
    if (program->count > 1)
      textFormat(&printer->text, "%s%%%d = ", i ? "; " : "", i);
    printTerm(printer, &program->terms[i]);
  }
  textFormat(&printer->text, "\n");
}

static void printTail(Printer *printer, const Tail *tail) {
  printProgram(printer, "result", &tail->program);
  printOperand(printer, "output", &tail->output);
}

static void printAxis(Text *text, const Axis *axis) {
  textFormat(text, ", %" PRId64, axis->size);
  if (!isPlainAxis(axis))
    textFormat(text,
               " -> %" PRId64 " (taps %" PRId64 ", stride %" PRId64 ", dilation %" PRId64
               ", pad %" PRId64 "+%" PRId64 ")",
               axis->outputs, axis->taps, axis->stride, axis->dilation, axis->before, axis->after);
}

static void printWindow(Text *text, OpKind kind, const Window *w, int64_t columns) {
  textFormat(text, "%s %" PRId64, shortName(kind), w->batch);
  printAxis(text, &w->y);
  printAxis(text, &w->x);
  textFormat(text, ", %" PRId64 " -> %" PRId64 "\n", w->channels, columns);
}

static void printProduct(Printer *printer, const Product *p) {
  if (!p)
    return;
  printWindow(&printer->text, p->kind, &p->window, p->columns);
  printProgram(printer, "input", &p->input);
  printOperand(printer, "weights", &p->weights);
  printOperand(printer, "bias", &p->bias);
  printTail(printer, &p->tail);
}

static void printChain(Printer *printer, const Chain *chain) {
  const Channelwise *op = &chain->middle;
  printProduct(printer, chain->before);
  printWindow(&printer->text, op->kind, &op->window, columnsOf(op));
  printOperand(printer, "input", &op->input);
  printOperand(printer, "weights", &op->weights);
  printOperand(printer, "bias", &op->bias);
  printTail(printer, &op->tail);
  printProduct(printer, chain->after);
}

static void printReduction(Printer *printer, const Reduction *r) {
  textFormat(&printer->text, "%s %" PRId64 ", %" PRId64 " -> 1, %" PRId64 "\n", shortName(r->kind),
             r->outer, r->length, r->inner);
  printProgram(printer, "input", &r->input);
  printTail(printer, &r->tail);
}

static void printResize(Printer *printer, const Resize *r) {
  textFormat(&printer->text,
             "resize %" PRId64 ", %" PRId64 " -> %" PRId64 ", %" PRId64 " -> %" PRId64 ", %" PRId64
             "\n",
             r->batch, r->y.size, r->y.outputs, r->x.size, r->x.outputs, r->channels);
  printOperand(printer, "input", &r->input);
  printTail(printer, &r->tail);
}

void printKernel(Printer *printer, const Kernel *kernel) {
  switch (kernel->kind) {
  case KernelMap:
    textFormat(&printer->text, "map %" PRId64 "\n", kernel->map.program.size);
    printTail(printer, &kernel->map);
    break;
  case KernelProduct:
    printProduct(printer, &kernel->product);
    break;
  case KernelChain:
    printChain(printer, &kernel->chain);
    break;
  case KernelReduction:
    printReduction(printer, &kernel->reduction);
    break;
  case KernelResize:
    printResize(printer, &kernel->resize);
    break;
  }
}
