#include "plugin/kernels/emit/vector.h"

#include "plugin/ir/tensor.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

MlirType vectorType(Emitter *e, Element element, int lanes) {
  return mlirVectorTypeGet(1, (int64_t[]){lanes}, scalarType(e->context, inRegisters(element)));
}

int lanesOf(MlirValue vector) { return (int)mlirShapedTypeGetDimSize(mlirValueGetType(vector), 0); }

Element elementIn(MlirValue vector) {
  return elementOf(mlirShapedTypeGetElementType(mlirValueGetType(vector)));
}

static MlirValue splatOf(Emitter *e, MlirAttribute value, int lanes) {
  MlirType type = mlirVectorTypeGet(1, (int64_t[]){lanes}, mlirAttributeGetType(value));
  return emitConstant(e, mlirDenseElementsAttrSplatGet(type, value));
}

MlirValue splat(Emitter *e, Element element, int lanes, double value) {
  if (isHalf(element)) {
    int16_t bits = 0;
    storeReal(&bits, element, 0, value);
    value = bits;
    element = ElementI16;
  }
  MlirType type = scalarType(e->context, element);
  return splatOf(e,
                 isFloat(element) ? mlirFloatAttrDoubleGet(e->context, type, value)
                                  : mlirIntegerAttrGet(type, (int64_t)value),
                 lanes);
}

MlirValue splatLike(Emitter *e, MlirValue vector, double value) {
  return splat(e, elementIn(vector), lanesOf(vector), value);
}

MlirValue integerSplatLike(Emitter *e, MlirValue vector, int64_t value) {
  return splatOf(e, mlirIntegerAttrGet(scalarType(e->context, elementIn(vector)), value),
                 lanesOf(vector));
}

MlirValue broadcast(Emitter *e, MlirValue scalar, int lanes) {
  MlirType type = mlirVectorTypeGet(1, (int64_t[]){lanes}, mlirValueGetType(scalar));
  return emit(e, "vector.broadcast", type, &scalar, 1);
}

MlirValue unary(Emitter *e, const char *name, MlirValue a) {
  return emit(e, name, mlirValueGetType(a), &a, 1);
}

MlirValue binary(Emitter *e, const char *name, MlirValue a, MlirValue b) {
  return emit(e, name, mlirValueGetType(a), (MlirValue[]){a, b}, 2);
}

MlirValue withInteger(Emitter *e, const char *name, MlirValue a, int64_t b) {
  return binary(e, name, a, integerSplatLike(e, a, b));
}

MlirValue convert(Emitter *e, const char *name, MlirValue a, Element to) {
  return emit(e, name, vectorType(e, to, lanesOf(a)), &a, 1);
}

static MlirValue compare(Emitter *e, const char *name, int predicate, MlirValue a, MlirValue b) {
  MlirType type = mlirTypeIsAVector(mlirValueGetType(a)) ? vectorType(e, ElementBool, lanesOf(a))
                                                         : scalarType(e->context, ElementBool);
  return emitWith(e, name, type, (MlirValue[]){a, b}, 2,
                  integerAttribute(e, "predicate", 64, predicate));
}

MlirValue compareInts(Emitter *e, IntTest test, MlirValue a, MlirValue b) {
  return compare(e, "arith.cmpi", (int)test, a, b);
}

MlirValue compareReals(Emitter *e, RealTest test, MlirValue a, MlirValue b) {
  return compare(e, "arith.cmpf", (int)test, a, b);
}

MlirValue choose(Emitter *e, MlirValue condition, MlirValue ifTrue, MlirValue ifFalse) {
  return emit(e, "arith.select", mlirValueGetType(ifTrue),
              (MlirValue[]){condition, ifTrue, ifFalse}, 3);
}

MlirValue anyLane(Emitter *e, MlirValue flags) {
  return emit(e, "llvm.intr.vector.reduce.or", scalarType(e->context, ElementBool), &flags, 1);
}

MlirValue resizeInteger(Emitter *e, MlirValue a, Element to) {
  int from = elementBytes(elementIn(a));
  if (from == elementBytes(to))
    return a;
  return convert(e, from < elementBytes(to) ? "arith.extsi" : "arith.trunci", a, to);
}

MlirValue reinterpret(Emitter *e, MlirValue a, Element to) {
  int lanes = lanesOf(a) * elementBytes(elementIn(a)) / elementBytes(to);
  return emit(e, "vector.bitcast", vectorType(e, to, lanes), &a, 1);
}

MlirValue shuffle(Emitter *e, MlirValue a, MlirValue b, const int64_t *mask, int lanes) {
  return emitWith(e, "vector.shuffle", vectorType(e, elementIn(a), lanes), (MlirValue[]){a, b}, 2,
                  (Attribute){"mask", mlirDenseI64ArrayGet(e->context, lanes, mask)});
}

MlirValue takeLanes(Emitter *e, MlirValue a, int lanes, int first, int step) {
  int64_t mask[4 * MaxLanes];
  for (int i = 0; i < lanes; i++)
    mask[i] = smaller(first + (i * step), lanesOf(a));
  return shuffle(e, a, splatLike(e, a, 0), mask, lanes);
}

MlirValue resizeLanes(Emitter *e, MlirValue a, int lanes) {
  return lanes == lanesOf(a) ? a : takeLanes(e, a, lanes, 0, 1);
}

MlirValue multiplyAdd(Emitter *e, MlirValue a, MlirValue b, MlirValue c) {
  if (e->settings->strict || !hasExtension(e->settings->target, "fma"))
    return add(e, multiply(e, a, b), c);
  return emit(e, "vector.fma", mlirValueGetType(a), (MlirValue[]){a, b, c}, 3);
}

MlirValue add(Emitter *e, MlirValue a, MlirValue b) {
  return binary(e, isFloat(elementIn(a)) ? "arith.addf" : "arith.addi", a, b);
}

MlirValue subtract(Emitter *e, MlirValue a, MlirValue b) {
  return binary(e, isFloat(elementIn(a)) ? "arith.subf" : "arith.subi", a, b);
}

MlirValue multiply(Emitter *e, MlirValue a, MlirValue b) {
  return binary(e, isFloat(elementIn(a)) ? "arith.mulf" : "arith.muli", a, b);
}

// a if it beats b, else b, which includes a NaN on either side. This is one instruction on x86.
static MlirValue winnerOrSecond(Emitter *e, bool maximum, MlirValue a, MlirValue b) {
  return choose(e, compareReals(e, maximum ? RealGreater : RealLess, a, b), a, b);
}

MlirValue extremum(Emitter *e, bool maximum, bool ignoreNan, MlirValue a, MlirValue b) {
  if (!isFloat(elementIn(a)))
    return binary(e, maximum ? "arith.maxsi" : "arith.minsi", a, b);
  // Only arith's own ops order -0 below +0.
  MlirValue winner = e->settings->strict
                         ? binary(e, maximum ? "arith.maximumf" : "arith.minimumf", a, b)
                         : winnerOrSecond(e, maximum, a, b);
  if (ignoreNan)
    winner = choose(e, compareReals(e, RealUnordered, b, b), a, winner);
  return choose(e, compareReals(e, RealUnordered, a, a), ignoreNan ? b : a, winner);
}

static MlirValue bound(Emitter *e, bool lower, bool ignoreNan, MlirValue a, double limit) {
  MlirValue b = splatLike(e, a, limit);
  if (!isFloat(elementIn(a)) || e->settings->strict)
    return extremum(e, lower, ignoreNan, a, b);
  return ignoreNan ? winnerOrSecond(e, lower, a, b) : winnerOrSecond(e, lower, b, a);
}

MlirValue clampTo(Emitter *e, MlirValue a, double low, double high, bool ignoreNan) {
  if (low != -INFINITY || ignoreNan)
    a = bound(e, true, ignoreNan, a, low);
  return high == INFINITY ? a : bound(e, false, false, a, high);
}
