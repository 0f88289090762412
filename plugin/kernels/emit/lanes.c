#include "plugin/kernels/emit/lanes.h"

#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>

MlirValue foldLanes(Emitter *e, MlirValue vector, Combiner *combine, const void *context) {
  for (int half = lanesOf(vector) / 2; half > 0; half /= 2) {
    MlirValue low = takeLanes(e, vector, half, 0, 1);
    vector = combine(e, context, low, takeLanes(e, vector, half, half, 1));
  }
  return vector;
}

// The odd blocks of one vector change places with the even blocks of the other.
static void swapBlocks(Emitter *e, MlirValue *a, MlirValue *b, int block) {
  int lanes = lanesOf(*a);
  int64_t first[MaxLanes], second[MaxLanes];
  for (int i = 0; i < lanes; i++) {
    first[i] = i & block ? lanes + i - block : i;
    second[i] = first[i] + block;
  }
  MlirValue kept = shuffle(e, *a, *b, first, lanes);
  *b = shuffle(e, *a, *b, second, lanes);
  *a = kept;
}

void transposeVectors(Emitter *e, MlirValue *vectors) {
  int lanes = lanesOf(vectors[0]);
  for (int block = 1; block < lanes; block *= 2)
    for (int i = 0; i < lanes; i++)
      if (!(i & block))
        swapBlocks(e, &vectors[i], &vectors[i + block], block);
}

MlirValue sumsOfVectors(Emitter *e, MlirValue *vectors) {
  int lanes = lanesOf(vectors[0]);
  for (int block = 1; block < lanes; block *= 2) {
    for (int i = 0; i < lanes; i += 2 * block) {
      swapBlocks(e, &vectors[i], &vectors[i + block], block);
      vectors[i] = add(e, vectors[i], vectors[i + block]);
    }
  }
  return vectors[0];
}

MlirValue indexAsLane(Emitter *e, Element element, Index index) {
  return resizeInteger(e, broadcast(e, indexValue(e, index), 1), element);
}

MlirValue countLanes(Emitter *e, Element element, int lanes, Index first, Size step) {
  MlirAttribute numbers[MaxLanes];
  for (int i = 0; i < lanes; i++)
    numbers[i] = mlirIntegerAttrGet(scalarType(e->context, element), i);
  MlirValue steps =
      emitConstant(e, mlirDenseElementsAttrGet(vectorType(e, element, lanes), lanes, numbers));
  if (!sameSize(step, 1))
    steps = multiply(e, steps, takeLanes(e, indexAsLane(e, element, fixed(step)), lanes, 0, 0));
  return add(e, takeLanes(e, indexAsLane(e, element, first), lanes, 0, 0), steps);
}

static MlirValue scalarAt(Emitter *e, MlirValue vector, int64_t lane) {
  return emitWith(e, "vector.extract", scalarType(e->context, elementIn(vector)), &vector, 1,
                  (Attribute){"static_position", mlirDenseI64ArrayGet(e->context, 1, &lane)});
}

Index laneAsIndex(Emitter *e, MlirValue vector, int lane) {
  MlirValue scalar = scalarAt(e, vector, lane);
  return indexOf(elementIn(vector) == ElementI64 ? scalar
                                                 : emit(e, "arith.extsi", e->i64, &scalar, 1));
}

MlirValue joinLanes(Emitter *e, const MlirValue *parts, int lanes) {
  MlirValue scalars[MaxLanes];
  for (int i = 0; i < lanes; i++)
    scalars[i] = scalarAt(e, parts[i], 0);
  return emit(e, "vector.from_elements", vectorType(e, elementIn(parts[0]), lanes), scalars, lanes);
}

MlirValue joinVectors(Emitter *e, MlirValue a, MlirValue b) {
  int64_t mask[2 * MaxLanes];
  for (int i = 0; i < 2 * lanesOf(a); i++)
    mask[i] = i;
  return shuffle(e, a, b, mask, 2 * lanesOf(a));
}

MlirValue interleave(Emitter *e, MlirValue a, MlirValue b) {
  int64_t mask[2 * MaxLanes];
  for (int i = 0; i < 2 * lanesOf(a); i++)
    mask[i] = (i % 2 * lanesOf(a)) + (i / 2);
  return shuffle(e, a, b, mask, 2 * lanesOf(a));
}

MlirValue packPlace(Emitter *e, MlirValue key, MlirValue place) {
  MlirValue high = withInteger(e, "arith.shli", resizeInteger(e, key, ElementI64), 32);
  return binary(e, "arith.ori", high, convert(e, "arith.extui", place, ElementI64));
}
