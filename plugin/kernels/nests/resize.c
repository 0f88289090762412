// Nearest and bilinear resampling of NHWC images.
#include "plugin/kernels/nests/nests.h"

// The inputs on either side of a sample, and their weights.
typedef struct {
  Index inputs[2];
  MlirValue weights[2];
} Sample;

static Sample sampleAt(Emitter *e, const Resize *resize, const Resampling *axis, Index output) {
  // Whole inputs are added and taken away again, since the division needs a positive number.
  int64_t extra = ceilDivide(larger(0, -axis->offset), axis->numerator);
  Index position =
      shifted(times(e, output, axis->denominator), axis->offset + (extra * axis->numerator));
  Sample sample = {0};
  if (!resize->bilinear) {
    Index nearest =
        quotient(e, shifted(times(e, position, 2), axis->numerator), 2 * axis->numerator);
    sample.inputs[0] = nearestBelow(e, shifted(nearest, -extra), axis->size);
    return sample;
  }
  Index below = shifted(quotient(e, position, axis->numerator), -extra);
  sample.inputs[0] = nearestBelow(e, below, axis->size);
  sample.inputs[1] = nearestBelow(e, shifted(below, 1), axis->size);
  MlirValue rest = broadcast(e, indexValue(e, modulo(e, position, axis->numerator)), 1);
  rest = resizeInteger(e, rest, ElementI32);
  double unit = (double)axis->numerator;
  if (isFloat(resize->input.buffer->element)) {
    rest = convert(e, "arith.sitofp", rest, ElementF32);
    rest = binary(e, "arith.divf", rest, splatLike(e, rest, unit));
    unit = 1;
  }
  sample.weights[0] = subtract(e, splatLike(e, rest, unit), rest);
  sample.weights[1] = rest;
  return sample;
}

static MlirValue resample(Emitter *e, const Resize *resize, Index image, const Sample *y,
                          const Sample *x, Position position) {
  MlirValue sum = {NULL};
  for (int corner = 0; corner < 4; corner++) {
    Index row = plus(e, times(e, image, resize->y.size), y->inputs[corner / 2]);
    position.row = plus(e, times(e, row, resize->x.size), x->inputs[corner % 2]);
    MlirValue value = loadView(e, &resize->input, position);
    if (!resize->bilinear)
      return value;
    if (!isFloat(resize->input.buffer->element))
      value = resizeInteger(e, value, ElementI32);
    value = multiply(e, value, takeLanes(e, y->weights[corner / 2], position.lanes, 0, 0));
    value = multiply(e, value, takeLanes(e, x->weights[corner % 2], position.lanes, 0, 0));
    sum = corner ? add(e, sum, value) : value;
  }
  return sum;
}

void emitResize(Emitter *e, const Schedule *schedule) {
  const Resize *resize = &schedule->kernel->resize;
  Loop row = beginPlainLoop(e, ownShare(e, sizeMul(resize->batch, resize->y.outputs)));
  Index image = quotient(e, row.index, resize->y.outputs);
  Sample y = sampleAt(e, resize, &resize->y, modulo(e, row.index, resize->y.outputs));
  Loop column = beginPlainLoop(e, upTo(resize->x.outputs));
  Sample x = sampleAt(e, resize, &resize->x, column.index);
  Index pixel = plus(e, times(e, row.index, resize->x.outputs), column.index);
  for (Pieces p = pieces(resize->channels, e->settings->target->lanes); nextPiece(e, &p);) {
    Position position = {pixel, p.start, resize->channels, (int)p.size};
    finish(e, &resize->tail, position, resample(e, resize, image, &y, &x, position));
  }
  endPlainLoop(e, &column);
  endPlainLoop(e, &row);
}
