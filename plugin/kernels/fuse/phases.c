#include "plugin/kernels/fuse/phases.h"

typedef struct {
  Axis axis;
  int64_t firstInput, lastTap;
} Phase;

// Output q of a phase takes input q + reach - j times tap firstTap + j * stride.
static Phase phaseOf(const Axis *whole, int64_t remainder) {
  int64_t stride = whole->stride, distance = remainder - whole->before;
  int64_t firstTap = ((distance % stride) + stride) % stride,
          reach = (distance - firstTap) / stride;
  int64_t taps = ceilDivide(whole->taps - firstTap, stride);
  int64_t outputs = ceilDivide(whole->outputs - remainder, stride);
  int64_t begin = reach - (taps - 1), end = reach + outputs;
  int64_t first = larger(begin, 0), last = smaller(end, whole->size);
  return (Phase){{last - first, outputs, taps, 1, 1, first - begin, end - last},
                 first,
                 firstTap + ((taps - 1) * stride)};
}

typedef struct {
  View input, weights;
  int64_t weightStrides[4];
} Operands;

// A phase that meets no input is the bias plus the product of two zeros.
static void takeZeros(Sequence *sequence, Product *p) {
  View zero = zeroConstant(sequence->constants, p->input.element, 1);
  p->window =
      (Window){p->window.batch, 1, plainAxis(p->window.y.outputs), plainAxis(p->window.x.outputs)};
  p->inputZero = p->weightZero = 0;
  p->weights = zero;
  p->weights.layout = stridedLayout(p->columns, 0);
  zero.layout = stridedLayout(outputPixels(&p->window), 0);
  p->input = loadProgram(sequence->arena, &zero);
}

static void takeOperands(Sequence *sequence, const Window *w, const Operands *operands, Phase y,
                         Phase x, Product *p) {
  View input = operands->input;
  Shape all = inputShape(w), used = inputShape(&p->window);
  sliceView(&input, &all, (int64_t[]){0, y.firstInput, x.firstInput, 0}, &used);
  p->input = loadProgram(sequence->arena, &input);

  const int64_t *strides = operands->weightStrides;
  p->weights = operands->weights;
  p->weights.offset += (y.lastTap * strides[1]) + (x.lastTap * strides[2]);
  p->weights.layout = stridedLayout(y.axis.taps, -w->y.stride * strides[1]);
  appendDigit(&p->weights.layout, x.axis.taps, -w->x.stride * strides[2]);
  appendDigit(&p->weights.layout, w->channels, 1);
  appendDigit(&p->weights.layout, p->columns, strides[0]);
}

static void addPhase(Sequence *sequence, const Product *whole, const Operands *operands,
                     int64_t down, int64_t right) {
  const Window *w = &whole->window;
  Phase y = phaseOf(&w->y, down), x = phaseOf(&w->x, right);
  Product p = *whole;
  p.window = (Window){w->batch, w->channels, y.axis, x.axis};
  if (smaller(smaller(y.axis.taps, y.axis.size), smaller(x.axis.taps, x.axis.size)) < 1)
    takeZeros(sequence, &p);
  else
    takeOperands(sequence, w, operands, y, x, &p);
  p.firstResultRow = (down * w->x.outputs) + right;
  p.resultRows = stridedLayout(w->batch, w->y.outputs * w->x.outputs);
  appendDigit(&p.resultRows, y.axis.outputs, w->y.stride * w->x.outputs);
  appendDigit(&p.resultRows, x.axis.outputs, w->x.stride);
  addKernel(sequence, KernelProduct)->product = p;
}

void addPhases(Sequence *sequence, const Product *product) {
  const Window *w = &product->window;
  Shape input = inputShape(w), weights = {4, {product->columns, w->y.taps, w->x.taps, w->channels}};
  Program weightProgram = loadProgram(sequence->arena, &product->weights);
  Operands operands;
  int64_t inputStrides[4];
  operands.input = materializeRows(sequence, &product->input, &input, inputStrides);
  operands.weights = materializeRows(sequence, &weightProgram, &weights, operands.weightStrides);
  for (int64_t down = 0; down < smaller(w->y.stride, w->y.outputs); down++)
    for (int64_t right = 0; right < smaller(w->x.stride, w->x.outputs); right++)
      addPhase(sequence, product, &operands, down, right);
}
