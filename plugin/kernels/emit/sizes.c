#include "plugin/kernels/emit/sizes.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/ir/polynomial.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static MlirType wordType(const Builder *at) { return mlirIntegerTypeGet(at->context, 64); }

static MlirValue constant(const Builder *at, MlirType type, int64_t value) {
  Attribute attribute = {"value", mlirIntegerAttrGet(type, value)};
  return opResult(buildOp(at, "arith.constant", type, NULL, 0, &attribute, 1));
}

MlirValue indexConstant(const Builder *at, int64_t value) {
  return constant(at, mlirIndexTypeGet(at->context), value);
}

static MlirValue combine(const Builder *at, const char *name, MlirValue a, MlirValue b) {
  return opResult(buildOp(at, name, wordType(at), (MlirValue[]){a, b}, 2, NULL, 0));
}

static MlirValue cast(const Builder *at, MlirValue value, MlirType type) {
  if (mlirTypeEqual(mlirValueGetType(value), type))
    return value;
  return opResult(buildOp(at, "arith.index_cast", type, &value, 1, NULL, 0));
}

MlirValue wordAddress(const Builder *at, MlirValue array, int number) {
  Attribute attributes[] = {{"elem_type", mlirTypeAttrGet(wordType(at))},
                            {"rawConstantIndices", mlirDenseI32ArrayGet(at->context, 1, &number)}};
  return opResult(buildOp(at, "llvm.getelementptr", mlirValueGetType(array), &array, 1, attributes,
                          COUNT_OF(attributes)));
}

static MlirValue readAxis(const SizeWriter *writer, const Source *source) {
  const Builder *at = &writer->symbolsAt;
  if (mlirValueIsNull(writer->givenDims)) {
    MlirValue operands[] = {source->value, indexConstant(at, source->axis)};
    return opResult(buildOp(at, "tensor.dim", mlirValueGetType(operands[1]), operands, 2, NULL, 0));
  }
  int number = source->axis;
  for (intptr_t i = 0; i < mlirBlockArgumentGetArgNumber(source->value); i++) {
    MlirType type =
        mlirValueGetType(mlirBlockGetArgument(mlirBlockArgumentGetOwner(source->value), i));
    number += mlirTypeIsARankedTensor(type) ? (int)mlirShapedTypeGetRank(type) : 0;
  }
  MlirValue address = wordAddress(at, writer->givenDims, number);
  return opResult(buildOp(at, "llvm.load", wordType(at), &address, 1, NULL, 0));
}

static MlirValue writeSymbol(const SizeWriter *writer, const Symbol *symbol) {
  const Builder *at = &writer->symbolsAt;
  const Source *source = &writer->shapes->sources.items[symbol->origin];
  MlirValue value =
      cast(at, symbol->local ? source->value : readAxis(writer, source), wordType(at));
  if (symbol->local || (source->scale == 1 && source->shift == 0))
    return value;
  value = combine(at, "arith.subi", value, constant(at, wordType(at), source->shift));
  return combine(at, "arith.divsi", value, constant(at, wordType(at), source->scale));
}

static MlirValue recall(const SizeWriter *writer, const void *key) {
  int position = pointerMapGet(&writer->positions, key);
  return position < 0 ? (MlirValue){NULL} : writer->values.items[position];
}

static MlirValue remember(SizeWriter *writer, const void *key, MlirValue value) {
  pointerMapSet(writer->shapes->algebra.arena, &writer->positions, key, writer->values.count);
  LIST_PUSH(writer->shapes->algebra.arena, writer->values, value);
  return value;
}

// NOLINTBEGIN(misc-no-recursion): each call goes into an atom, and they nest only so deep

// No division traps, even on sizes that are out of range.
static MlirValue writeAtom(SizeWriter *writer, const Atom *atom) {
  if (!mlirValueIsNull(recall(writer, atom)))
    return recall(writer, atom);
  if (atom->kind == AtomSymbol)
    return remember(writer, atom, writeSymbol(writer, &atom->symbol));
  MlirValue a = writeSize(writer, atom->a), b = writeSize(writer, atom->b);
  if (atom->kind == AtomLeast)
    return remember(writer, atom, combine(&writer->at, "arith.minsi", a, b));
  if (!isKnown(atom->b))
    b = combine(&writer->at, "arith.maxsi", b, writeSize(writer, sized(1)));
  const char *division = atMost(0, atom->a) ? "arith.divui" : "arith.floordivsi";
  return remember(writer, atom, combine(&writer->at, division, a, b));
}

MlirValue writeSize(SizeWriter *writer, Size size) {
  const Polynomial *polynomial = polynomialOf(size);
  const Builder *at = &writer->at;
  if (!polynomial) {
    writer->shapes->overflowed |= !isKnown(size);
    return constant(at, wordType(at), size.bits);
  }
  MlirValue sum = recall(writer, polynomial);
  if (!mlirValueIsNull(sum))
    return sum;
  for (int i = 0; i < polynomial->count; i++) {
    const Monomial *term = &polynomial->terms[i];
    MlirValue product = {NULL};
    if (term->factor != 1 || degreeOf(term) == 0)
      product = constant(at, wordType(at), term->factor);
    for (int k = 0; k < degreeOf(term); k++) {
      MlirValue atom = writeAtom(writer, atomOf(polynomial->algebra, term->atoms[k]));
      product = mlirValueIsNull(product) ? atom : combine(at, "arith.muli", product, atom);
    }
    sum = i == 0 ? product : combine(at, "arith.addi", sum, product);
  }
  return remember(writer, polynomial, sum);
}
// NOLINTEND(misc-no-recursion)

MlirValue writeIndex(SizeWriter *writer, Size size) {
  return cast(&writer->at, writeSize(writer, size), mlirIndexTypeGet(writer->at.context));
}
