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
  Size outputs = sizeCeil(sizeSub(whole->outputs, remainder), stride),
       end = sizeAdd(outputs, reach);
  int64_t begin = reach - (taps - 1), first = larger(begin, 0);
  int64_t after = larger(known(sizeSub(end, whole->size)), 0);
  Size size = sizeSub(end, after + first);
  return (Phase){{begin < 0 ? sizeMax(size, 0) : size, outputs, taps, 1, 1, first - begin, after},
                 first,
                 firstTap + ((taps - 1) * stride)};
}

typedef struct {
  View input, weights;
  Size weightStrides[4];
} Operands;

// A phase that meets no input is the bias plus the product of two zeros.
static void takeZeros(Sequence *sequence, Product *p) {
  View zero = zeroConstant(sequence->constants, p->input.element, 1);
  p->window = (Window){p->window.batch, sized(1), plainAxis(p->window.y.outputs),
                       plainAxis(p->window.x.outputs)};
  p->inputZero = p->weightZero = 0;
  p->weights = zero;
  p->weights.layout = stridedLayout(p->columns, 0);
  zero.layout = stridedLayout(outputPixels(&p->window), 0);
  p->input = loadProgram(sequence->arena, &zero);
}

static void takeOperands(Sequence *sequence, const Window *w, const Operands *operands, Phase y,
                         Phase x, Product *p) {
  View input = operands->input;
  Dims all = inputShape(w), used = inputShape(&p->window);
  sliceView(&input, &all, (Size[4]){[1] = sized(y.firstInput), sized(x.firstInput)}, &used);
  p->input = loadProgram(sequence->arena, &input);

  const Size *strides = operands->weightStrides;
  p->weights = operands->weights;
  p->weights.offset = sizeAdd(
      p->weights.offset, sizeAdd(sizeMul(strides[1], y.lastTap), sizeMul(strides[2], x.lastTap)));
  p->weights.layout = stridedLayout(y.axis.taps, sizeMul(strides[1], -w->y.stride));
  appendDigit(&p->weights.layout, x.axis.taps, sizeMul(strides[2], -w->x.stride));
  appendDigit(&p->weights.layout, w->channels, 1);
  appendDigit(&p->weights.layout, p->columns, strides[0]);
}

static void addPhase(Sequence *sequence, const Product *whole, const Operands *operands,
                     int64_t down, int64_t right) {
  const Window *w = &whole->window;
  Phase y = phaseOf(&w->y, down), x = phaseOf(&w->x, right);
  Product p = *whole;
  p.window = (Window){w->batch, w->channels, y.axis, x.axis};
  if (smaller(y.axis.taps, x.axis.taps) < 1 || atMost(y.axis.size, 0) || atMost(x.axis.size, 0))
    takeZeros(sequence, &p);
  else
    takeOperands(sequence, w, operands, y, x, &p);
  p.firstResultRow = sizeAdd(sizeMul(w->x.outputs, down), right);
  p.resultRows = stridedLayout(w->batch, sizeMul(w->y.outputs, w->x.outputs));
  appendDigit(&p.resultRows, y.axis.outputs, sizeMul(w->x.outputs, w->y.stride));
  appendDigit(&p.resultRows, x.axis.outputs, w->x.stride);
  addKernel(sequence, KernelProduct)->product = p;
}

void addPhases(Sequence *sequence, const Product *product) {
  const Window *w = &product->window;
  Dims input = inputShape(w);
  Dims weights = {4, {product->columns, sized(w->y.taps), sized(w->x.taps), w->channels}};
  Program weightProgram = loadProgram(sequence->arena, &product->weights);
  Operands operands;
  Size inputStrides[4];
  operands.input = materializeRows(sequence, &product->input, &input, inputStrides);
  operands.weights = materializeRows(sequence, &weightProgram, &weights, operands.weightStrides);
  for (int64_t down = 0; down < w->y.stride && !atMost(w->y.outputs, down); down++)
    for (int64_t right = 0; right < w->x.stride && !atMost(w->x.outputs, right); right++)
      addPhase(sequence, product, &operands, down, right);
}
