#include "plugin/kernels/emit/index.h"

#include <mlir-c/BuiltinAttributes.h>

static MlirValue integer(Emitter *e, Size size) {
  return isKnown(size) ? emitConstant(e, mlirIntegerAttrGet(e->i64, known(size)))
                       : writeSize(&e->sizes, size);
}

static MlirValue integerOp(Emitter *e, const char *name, MlirValue a, MlirValue b) {
  return emit(e, name, e->i64, (MlirValue[]){a, b}, 2);
}

MlirValue indexValue(Emitter *e, Index index) {
  if (isFixed(index))
    return integer(e, index.constant);
  return sameSize(index.constant, 0)
             ? index.value
             : integerOp(e, "arith.addi", index.value, integer(e, index.constant));
}

static Index indexOp(Emitter *e, const char *name, Index a, Index b) {
  MlirValue left = indexValue(e, a);
  return indexOf(integerOp(e, name, left, indexValue(e, b)));
}

Index plus(Emitter *e, Index a, Index b) {
  if (isFixed(a) || isFixed(b))
    return isFixed(a) ? shifted(b, a.constant) : shifted(a, b.constant);
  return (Index){integerOp(e, "arith.addi", a.value, b.value), sizeAdd(a.constant, b.constant)};
}

Index minus(Emitter *e, Index a, Index b) { return plus(e, a, times(e, b, -1)); }

Index scaleIndex(Emitter *e, Index a, Size factor) {
  if (isFixed(a) || sameSize(factor, 0))
    return fixed(sizeMul(a.constant, factor));
  if (sameSize(factor, 1))
    return a;
  return (Index){integerOp(e, "arith.muli", a.value, integer(e, factor)),
                 sizeMul(a.constant, factor)};
}

// A size of zero divides only indices of elements that are never touched.
static Index divisorOf(Size divisor) { return fixed(sizeMax(divisor, 1)); }

Index divideIndex(Emitter *e, Index a, Size divisor) {
  if (isFixed(a))
    return fixed(sizeDiv(a.constant, divisor));
  return sameSize(divisor, 1) ? a : indexOp(e, "arith.divui", a, divisorOf(divisor));
}

Index wrapIndex(Emitter *e, Index a, Size divisor) {
  if (isFixed(a) || sameSize(divisor, 1))
    return fixed(sizeSub(a.constant, sizeMul(sizeDiv(a.constant, divisor), divisor)));
  return indexOp(e, "arith.remui", a, divisorOf(divisor));
}

Index least(Emitter *e, Index a, Index b) {
  if (a.value.ptr == b.value.ptr)
    return (Index){a.value, sizeMin(a.constant, b.constant)};
  return indexOp(e, "arith.minsi", a, b);
}

Index greatest(Emitter *e, Index a, Index b) {
  if (a.value.ptr == b.value.ptr)
    return (Index){a.value, sizeMax(a.constant, b.constant)};
  return indexOp(e, "arith.maxsi", a, b);
}

Index nearestBelow(Emitter *e, Index a, Size count) {
  return greatest(e, least(e, a, fixed(sizeSub(count, 1))), fixed(0));
}

// With q = index / (sizes within a digit), the offset is the sum over digits of
// q * (stride - the next digit's size * its stride). That needs no remainders.
Index emitOffset(Emitter *e, const Layout *layout, Index index) {
  Index offset = fixed(0);
  Size within = sized(1), covered = sized(0);
  for (int i = layout->count - 1; i >= 0; i--) {
    Digit digit = layout->digits[i];
    if (!sameSize(digit.stride, covered))
      offset =
          plus(e, offset, times(e, quotient(e, index, within), sizeSub(digit.stride, covered)));
    within = sizeMul(within, digit.size);
    covered = sizeMul(digit.size, digit.stride);
  }
  return offset;
}

static Index overParts(Emitter *e, Index a) {
  if (isFixed(e->parts))
    return quotient(e, a, e->parts.constant);
  MlirValue operands[] = {indexValue(e, a), e->parts.value};
  return indexOf(emit(e, "arith.divui", e->i64, operands, 2));
}

Range ownShare(Emitter *e, Size count) {
  Index scaled = times(e, e->part, count);
  Index begin = overParts(e, scaled);
  return (Range){begin, overParts(e, shifted(scaled, count))};
}
