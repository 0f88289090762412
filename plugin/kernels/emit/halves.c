#include "plugin/kernels/emit/halves.h"

#include <math.h>

enum { HalfSign = 0x8000, HalfInfinity = 0x7C00, FloatInfinity = 0x7F800000 };
// The bits of fraction that an f32 has and an f16 lacks.
enum { HalfShift = 13 };

static MlirValue widenF16(Emitter *e, MlirValue wide) {
  MlirValue size = withInteger(e, "arith.andi", wide, HalfSign - 1);
  MlirValue moved = withInteger(e, "arith.shli", size, HalfShift);
  MlirValue normal = withInteger(e, "arith.addi", moved, (127 - 15) << 23);
  MlirValue small = convert(e, "arith.sitofp", size, ElementF32);
  small = reinterpret(e, multiply(e, small, splatLike(e, small, 0x1p-24)), ElementI32);
  MlirValue special = withInteger(e, "arith.ori", moved, FloatInfinity);
  MlirValue bits =
      choose(e, compareInts(e, IntLess, size, splatLike(e, size, 1 << 10)), small, normal);
  bits = choose(e, compareInts(e, IntLess, size, splatLike(e, size, HalfInfinity)), bits, special);
  MlirValue sign = withInteger(e, "arith.shli", withInteger(e, "arith.andi", wide, HalfSign), 16);
  return binary(e, "arith.ori", bits, sign);
}

MlirValue widenHalves(Emitter *e, MlirValue bits, Element from) {
  MlirValue wide = convert(e, "arith.extui", bits, ElementI32);
  wide = from == ElementBF16 ? withInteger(e, "arith.shli", wide, 16) : widenF16(e, wide);
  return reinterpret(e, wide, ElementF32);
}

static MlirValue dropBits(Emitter *e, MlirValue bits, int count) {
  MlirValue isOdd = withInteger(e, "arith.andi", withInteger(e, "arith.shrui", bits, count), 1);
  bits = add(e, withInteger(e, "arith.addi", bits, (1 << (count - 1)) - 1), isOdd);
  return withInteger(e, "arith.shrui", bits, count);
}

// Adding a half leaves a subnormal's count of steps in the low bits.
static MlirValue roundToF16(Emitter *e, MlirValue x) {
  MlirValue size = clampTo(e, unary(e, "math.absf", x), -INFINITY, 0x1p16, false);
  MlirValue normal =
      withInteger(e, "arith.subi", reinterpret(e, size, ElementI32), (127 - 15) << 23);
  MlirValue small = reinterpret(e, add(e, size, splatLike(e, size, 0.5)), ElementI32);
  small = withInteger(e, "arith.andi", small, HalfSign - 1);
  normal = dropBits(e, normal, HalfShift);
  MlirValue bits =
      choose(e, compareReals(e, RealLess, size, splatLike(e, size, 0x1p-14)), small, normal);
  MlirValue high = withInteger(e, "arith.shrui", reinterpret(e, x, ElementI32), 16);
  return binary(e, "arith.ori", bits, withInteger(e, "arith.andi", high, HalfSign));
}

MlirValue roundToHalves(Emitter *e, MlirValue x, Element to) {
  bool bfloat = to == ElementBF16;
  MlirValue bits = bfloat ? dropBits(e, reinterpret(e, x, ElementI32), 16) : roundToF16(e, x);
  MlirValue quietNan = splatLike(e, bits, bfloat ? 0x7FC0 : 0x7E00);
  return resizeInteger(e, choose(e, compareReals(e, RealUnordered, x, x), quietNan, bits),
                       ElementI16);
}
