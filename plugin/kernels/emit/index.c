#include "plugin/kernels/emit/index.h"

#include <mlir-c/BuiltinAttributes.h>

static MlirValue integer(Emitter *e, int64_t value) {
  return emitConstant(e, mlirIntegerAttrGet(e->i64, value));
}

static MlirValue integerOp(Emitter *e, const char *name, MlirValue a, MlirValue b) {
  return emit(e, name, e->i64, (MlirValue[]){a, b}, 2);
}

MlirValue indexValue(Emitter *e, Index index) {
  if (isFixed(index))
    return integer(e, index.constant);
  return index.constant ? integerOp(e, "arith.addi", index.value, integer(e, index.constant))
                        : index.value;
}

static Index indexOp(Emitter *e, const char *name, Index a, Index b) {
  MlirValue left = indexValue(e, a);
  return (Index){integerOp(e, name, left, indexValue(e, b)), 0};
}

Index plus(Emitter *e, Index a, Index b) {
  if (isFixed(a) || isFixed(b))
    return isFixed(a) ? shifted(b, a.constant) : shifted(a, b.constant);
  return (Index){integerOp(e, "arith.addi", a.value, b.value), a.constant + b.constant};
}

Index minus(Emitter *e, Index a, Index b) { return plus(e, a, times(e, b, -1)); }

Index times(Emitter *e, Index a, int64_t factor) {
  if (isFixed(a) || factor == 0)
    return fixed(a.constant * factor);
  if (factor == 1)
    return a;
  return (Index){integerOp(e, "arith.muli", a.value, integer(e, factor)), a.constant * factor};
}

Index quotient(Emitter *e, Index a, int64_t divisor) {
  if (isFixed(a))
    return fixed(a.constant / divisor);
  return divisor == 1 ? a : indexOp(e, "arith.divui", a, fixed(divisor));
}

Index modulo(Emitter *e, Index a, int64_t divisor) {
  if (isFixed(a) || divisor == 1)
    return fixed(a.constant % divisor);
  return indexOp(e, "arith.remui", a, fixed(divisor));
}

Index least(Emitter *e, Index a, Index b) {
  if (a.value.ptr == b.value.ptr)
    return (Index){a.value, smaller(a.constant, b.constant)};
  return indexOp(e, "arith.minsi", a, b);
}

Index greatest(Emitter *e, Index a, Index b) {
  if (a.value.ptr == b.value.ptr)
    return (Index){a.value, larger(a.constant, b.constant)};
  return indexOp(e, "arith.maxsi", a, b);
}

// With q = index / (sizes within a digit), the offset is the sum over digits of
// q * (stride - the next digit's size * its stride). That needs no remainders.
Index emitOffset(Emitter *e, const Layout *layout, Index index) {
  Index offset = fixed(0);
  int64_t within = 1, covered = 0;
  for (int i = layout->count - 1; i >= 0; i--) {
    Digit digit = layout->digits[i];
    if (digit.stride != covered)
      offset = plus(e, offset, times(e, quotient(e, index, within), digit.stride - covered));
    within *= digit.size;
    covered = digit.size * digit.stride;
  }
  return offset;
}

Range ownShare(Emitter *e, int64_t count) {
  Index scaled = times(e, e->part, count);
  Index begin = quotient(e, scaled, e->parts);
  return (Range){begin, quotient(e, shifted(scaled, count), e->parts)};
}
