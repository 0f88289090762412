#include "plugin/kernels/ir/kernel.h"

#include <assert.h>

enum { FewestWinogradChannels = 8 };

static bool isThreeTaps(const Axis *axis) {
  return axis->taps == 3 && axis->dilation == 1 && axis->stride == 1;
}

bool suitsWinograd(const Window *w, Size columns) {
  return isThreeTaps(&w->y) && isThreeTaps(&w->x) &&
         smaller(known(w->channels), known(columns)) >= FewestWinogradChannels;
}

Size resultCount(const Kernel *kernel) {
  switch (kernel->kind) {
  case KernelMap:
    return kernel->map.program.size;
  case KernelProduct:
    return sizeMul(outputPixels(&kernel->product.window), kernel->product.columns);
  case KernelChain:
    return kernel->chain.middle.tail.program.size;
  case KernelReduction:
    return kernel->reduction.tail.program.size;
  case KernelResize:
    return kernel->resize.tail.program.size;
  case KernelGather:
  case KernelScatter:
    return sizeMul(layoutSize(&kernel->indexing.indices.layout),
                   sizeMul(kernel->indexing.columns, sizeMin(kernel->indexing.rows, 1)));
  case KernelSort:
    return kernel->sort.tail.program.size;
  default:
    return kernel->attention.tail.program.size;
  }
}

Kernel *addKernel(Sequence *sequence, KernelKind kind) {
  Kernel *kernel = ARENA_NEW(sequence->arena, Kernel, 1);
  kernel->kind = kind;
  kernel->origin = sequence->origin;
  LIST_PUSH(sequence->arena, sequence->kernels, kernel);
  return kernel;
}

void copyView(Sequence *sequence, const View *from, const View *to) {
  assert(sameSize(layoutSize(&from->layout), layoutSize(&to->layout)));
  addKernel(sequence, KernelMap)->map = (Tail){loadProgram(sequence->arena, from), *to};
}

static View compute(Sequence *sequence, const Program *program) {
  View output =
      newBuffer(sequence->arena, BufferOwned, program->element, &(Dims){1, {program->size}});
  addKernel(sequence, KernelMap)->map = (Tail){*program, output};
  return output;
}

View denseCopy(Sequence *sequence, const View *view) {
  if (isConstant(view) && view->buffer->recipe->terms < MostTerms)
    return denseConstant(sequence->constants, view);
  Program program = loadProgram(sequence->arena, view);
  return compute(sequence, &program);
}

View materialize(Sequence *sequence, const Program *program) {
  return plainView(program) ? *plainView(program) : compute(sequence, program);
}

View materializeRows(Sequence *sequence, const Program *program, const Dims *shape, Size *strides) {
  View view = materialize(sequence, program);
  if (view.buffer->kind == BufferCounting || !axisStrides(&view.layout, shape, strides) ||
      !sameSize(strides[shape->rank - 1], 1)) {
    view = denseCopy(sequence, &view);
    axisStrides(&view.layout, shape, strides);
  }
  return view;
}
