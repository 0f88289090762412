#include "plugin/kernels/ir/print.h"

#include <inttypes.h>
#include <string.h>

void printSizes(Text *text, const char *format, const Size *sizes) {
  for (; *format; format++) {
    if (*format != '$') {
      textAppend(text, format, 1);
      continue;
    }
    textFormat(text, "%s", isKnown(*sizes) ? "" : "(");
    printSize(text, *sizes);
    textFormat(text, "%s", isKnown(*sizes++) ? "" : ")");
  }
}

void printLayout(Text *text, const Layout *layout) {
  textFormat(text, "[");
  for (int i = 0; i < layout->count; i++)
    printSizes(text, i ? ", $*$" : "$*$",
               (Size[]){layout->digits[i].size, layout->digits[i].stride});
  textFormat(text, "]");
}

void printView(Printer *printer, const View *view) {
  static const char letters[] = {[BufferOwned] = 't',   [BufferScratch] = 's',
                                 [BufferForeign] = 'x', [BufferConstant] = 'c',
                                 [BufferCell] = 'v',    [BufferCounting] = 'i'};
  const Buffer *buffer = view->buffer;
  if (pointerMapGet(&printer->numbers, buffer) < 0)
    pointerMapSet(printer->arena, &printer->numbers, buffer, (int)printer->numbers.count);
  textFormat(&printer->text, "%c%d:%s", letters[buffer->kind],
             pointerMapGet(&printer->numbers, buffer), elementName(buffer->element));
  if (!sameSize(view->offset, 0))
    printSizes(&printer->text, "+$", &view->offset);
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
  printSizes(text, isPlainAxis(axis) ? ", $" : ", $ -> $ (taps $, stride $, dilation $, pad $+$)",
             (Size[]){axis->size, axis->outputs, sized(axis->taps), sized(axis->stride),
                      sized(axis->dilation), sized(axis->before), sized(axis->after)});
}

static void printWindow(Text *text, OpKind kind, const Window *w, Size columns) {
  textFormat(text, "%s", shortName(kind));
  printSizes(text, " $", &w->batch);
  printAxis(text, &w->y);
  printAxis(text, &w->x);
  printSizes(text, ", $ -> $\n", (Size[]){w->channels, columns});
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
  printWindow(&printer->text, op->kind, &op->window, sized(columnsOf(op)));
  printOperand(printer, "input", &op->input);
  printOperand(printer, "weights", &op->weights);
  printOperand(printer, "bias", &op->bias);
  printTail(printer, &op->tail);
  printProduct(printer, chain->after);
}

static void printReduction(Printer *printer, const Reduction *r) {
  textFormat(&printer->text, "%s", shortName(r->kind));
  printSizes(&printer->text, " $, $ -> 1, $\n", (Size[]){r->outer, r->length, r->inner});
  printProgram(printer, "input", &r->input);
  printTail(printer, &r->tail);
}

static void printResize(Printer *printer, const Resize *r) {
  printSizes(&printer->text, "resize $, $ -> $, $ -> $, $\n",
             (Size[]){r->batch, r->y.size, r->y.outputs, r->x.size, r->x.outputs, r->channels});
  printOperand(printer, "input", &r->input);
  printTail(printer, &r->tail);
}

static void printIndexing(Printer *printer, const Indexing *op) {
  printSizes(&printer->text,
             op->updates.buffer ? "scatter $, $ of $, $\n" : "gather $, $ of $, $\n",
             (Size[]){op->batch, op->count, op->rows, op->columns});
  printOperand(printer, "table", &op->table);
  printOperand(printer, "indices", &op->indices);
  printOperand(printer, "updates", &op->updates);
  if (!op->updates.buffer)
    printTail(printer, &op->tail);
}

static void printSort(Printer *printer, const Sort *sort) {
  printSizes(&printer->text, "sort $, $ of $\n", (Size[]){sort->lines, sort->count, sort->length});
  printProgram(printer, "keys", &sort->keys);
  printTail(printer, &sort->tail);
}

static void printAttention(Printer *printer, const Attention *a) {
  printSizes(&printer->text, "attention $, $ by $, $ -> $\n",
             (Size[]){a->matrices, a->rows, a->keyCount, sized(a->depth), sized(a->width)});
  printProgram(printer, "queries", &a->queries);
  printOperand(printer, "keys", &a->keys);
  printProgram(printer, "scores", &a->scores);
  printOperand(printer, "first keys", &a->firstKeys);
  printOperand(printer, "end keys", &a->endKeys);
  printOperand(printer, "values", &a->values);
  printTail(printer, &a->tail);
}

void printKernel(Printer *printer, const Kernel *kernel) {
  switch (kernel->kind) {
  case KernelMap:
    printSizes(&printer->text, "map $\n", &kernel->map.program.size);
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
  case KernelGather:
  case KernelScatter:
    printIndexing(printer, &kernel->indexing);
    break;
  case KernelSort:
    printSort(printer, &kernel->sort);
    break;
  case KernelAttention:
    printAttention(printer, &kernel->attention);
    break;
  }
}
