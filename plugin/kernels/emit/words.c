#include "plugin/kernels/emit/words.h"

#include "plugin/kernels/emit/halves.h"
#include <mlir-c/BuiltinAttributes.h>

// From slots whose highest bits hold the numbers.
static MlirValue topFields(Emitter *e, const NarrowPanels *p, MlirValue slots) {
  if (p->bits == BfloatBits)
    return reinterpret(e, withInteger(e, "arith.andi", slots, -(1 << BfloatBits)), ElementF32);
  slots = withInteger(e, "arith.shrsi", slots, (8 * elementBytes(elementIn(slots))) - p->bits);
  return elementIn(slots) == ElementI32 ? convert(e, "arith.sitofp", slots, ElementF32) : slots;
}

MlirValue unpackStep(Emitter *e, const NarrowPanels *p, MlirValue words, int step) {
  static const Element slotTypes[] = {[1] = ElementI32, [2] = ElementI16, [4] = ElementI8};
  int above = (WordBits / p->group) - ((step + 1) * p->bits);
  MlirValue slots = reinterpret(e, words, slotTypes[p->group]);
  return topFields(e, p, withInteger(e, "arith.shli", slots, above));
}

MlirValue loadScales(Emitter *e, Address address, int lanes) {
  MlirValue stored = load(e, address, lanes);
  return isHalf(address.element) ? widenHalves(e, stored, address.element) : stored;
}

// For a column of panels that have `rows` rows.
static Address inPanels(Emitter *e, const NarrowPanels *p, Address start, int64_t rows,
                        Index column, Index row) {
  Index panel = times(e, quotient(e, column, p->width), rows);
  return advance(e, start,
                 plus(e, times(e, plus(e, panel, row), p->width), modulo(e, column, p->width)));
}

static MlirValue unpackRows(Emitter *e, const NarrowPanels *p, Address words, int first) {
  int lanes = e->settings->target->lanes;
  Address places[MaxLanes];
  MlirAttribute above[MaxLanes];
  for (int i = 0; i < lanes; i++) {
    places[i] = displaced(words, (first + i) * p->bits / WordBits * p->width);
    above[i] = mlirIntegerAttrGet(scalarType(e->context, ElementI32),
                                  WordBits - p->bits - fieldPosition(p->bits, p->group, first + i));
  }
  MlirValue shifts =
      emitConstant(e, mlirDenseElementsAttrGet(vectorType(e, ElementI32, lanes), lanes, above));
  return topFields(e, p, binary(e, "arith.shli", loadScattered(e, places, lanes), shifts));
}

void unpackBlock(Emitter *e, const NarrowPanels *p, Index column, Index block, MlirValue *vectors) {
  int lanes = e->settings->target->lanes;
  Address words =
      inPanels(e, p, addressOf(viewAddress(e, &p->words).base, ElementI32), columnWords(p), column,
               times(e, block, ScaleBlock * p->bits / WordBits));
  for (int v = 0; v < ScaleBlock / lanes; v++)
    vectors[v] = unpackRows(e, p, words, v * lanes);
  if (!p->scales.buffer)
    return;
  Index row = quotient(e, block, p->scaleRows / ScaleBlock);
  Address scale = inPanels(e, p, viewAddress(e, &p->scales), p->depth / p->scaleRows, column, row);
  MlirValue scales = takeLanes(e, loadScales(e, scale, 1), lanes, 0, 0);
  for (int v = 0; v < ScaleBlock / lanes; v++)
    vectors[v] = multiply(e, vectors[v], scales);
}
