#include "plugin/rewriting/rewriter.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>

void insertBefore(Rewriter *rewriter, MlirOperation op) {
  rewriter->at.block = mlirOperationGetBlock(op);
  rewriter->at.before = op;
}

void insertAfter(Rewriter *rewriter, MlirValue value) {
  MlirOperation op = definingOp(value);
  bool argument = mlirOperationIsNull(op);
  rewriter->at.block = argument ? mlirBlockArgumentGetOwner(value) : mlirOperationGetBlock(op);
  rewriter->at.before =
      argument ? mlirBlockGetFirstOperation(rewriter->at.block) : mlirOperationGetNextInBlock(op);
}

static void touch(Rewriter *rewriter, MlirOperation op) {
  LIST_PUSH(rewriter->lasting, rewriter->touched, op);
}

static void suspectDead(Rewriter *rewriter, MlirOperation op) {
  if (!mlirOperationIsNull(op))
    LIST_PUSH(rewriter->lasting, rewriter->maybeDead, op);
}

static MlirValue noteCreated(Rewriter *rewriter, MlirOperation op) {
  suspectDead(rewriter, op);
  if (!opHasTrait(op, TraitConstant)) {
    touch(rewriter, op);
    if (rewriter->journal)
      sketchAddsCopy(rewriter->journal, op);
  }
  return opResult(op);
}

MlirValue createOp(Rewriter *rewriter, OpKind kind, MlirType type, const MlirValue *operands,
                   int operandCount, const Attribute *attributes, int attributeCount) {
  MlirOperation op =
      buildOp(&rewriter->at, opKindName(kind), type, operands, operandCount, NULL, 0);
  // Given at creation, each set of attributes would be interned for good.
  for (int i = 0; i < attributeCount; i++)
    mlirOperationSetInherentAttributeByName(op, stringRef(attributes[i].name), attributes[i].value);
  return noteCreated(rewriter, op);
}

MlirValue createCopy(Rewriter *rewriter, MlirOperation op, MlirType type, const MlirValue *operands,
                     int operandCount) {
  MlirOperation copy = mlirOperationClone(op);
  for (int i = 0; i < operandCount; i++)
    mlirOperationSetOperand(copy, i, operands[i]);
  mlirValueSetType(opResult(copy), type);
  mlirOperationSetLocation(copy, rewriter->at.location);
  mlirBlockInsertOwnedOperationBefore(rewriter->at.block, rewriter->at.before, copy);
  return noteCreated(rewriter, copy);
}

MlirValue createSplat(Rewriter *rewriter, const Tensor *tensor, double value) {
  Elements elements = elementsCreate(rewriter->scratch, tensor, true);
  elementsSetReal(&elements, 0, value);
  return createConstant(rewriter, &elements);
}

Tensor retyped(const Rewriter *rewriter, Tensor tensor, Element element) {
  return (Tensor){tensor.shape, element, scalarType(rewriter->at.context, element)};
}

MlirValue createScalar(Rewriter *rewriter, Element element, double value) {
  Tensor tensor = retyped(rewriter, (Tensor){.shape = {1, {1}}}, element);
  return createSplat(rewriter, &tensor, value);
}

MlirValue createCast(Rewriter *rewriter, MlirValue input, Element element) {
  MlirType type = withElement(mlirValueGetType(input), scalarType(rewriter->at.context, element));
  return createOp(rewriter, OpCast, type, &input, 1, NULL, 0);
}

MlirValue createShape(Rewriter *rewriter, const int64_t *values, int count) {
  MlirContext context = rewriter->at.context;
  if (mlirTypeIsNull(rewriter->shapeTypes[count])) {
    char spelling[32];
    snprintf(spelling, sizeof spelling, "!tosa.shape<%d>", count);
    rewriter->shapeTypes[count] = mlirTypeParseGet(context, stringRef(spelling));
  }
  MlirType list = tensorType(&(Shape){1, {count}}, mlirIndexTypeGet(context));
  Attribute attribute = {"values",
                         mlirDenseElementsAttrRawBufferGet(list, count * sizeof *values, values)};
  return createOp(rewriter, OpConstShape, rewriter->shapeTypes[count], NULL, 0, &attribute, 1);
}

MlirValue createReshape(Rewriter *rewriter, MlirValue input, MlirType type) {
  Tensor result;
  if (mlirTypeEqual(mlirValueGetType(input), type) || !tensorOfType(type, &result))
    return input;
  MlirValue operands[] = {input, createShape(rewriter, result.shape.sizes, result.shape.rank)};
  return createOp(rewriter, OpReshape, type, operands, 2, NULL, 0);
}

MlirValue createTranspose(Rewriter *rewriter, MlirValue input, const Permutation *permutation,
                          MlirType type) {
  Attribute perms = {"perms", permutationAttribute(rewriter->at.context, permutation)};
  return createOp(rewriter, OpTranspose, type, &input, 1, &perms, 1);
}

MlirValue createMul(Rewriter *rewriter, MlirValue a, MlirValue b, MlirType type) {
  MlirValue operands[] = {a, b, createScalar(rewriter, ElementI8, 0)};
  return createOp(rewriter, OpMul, type, operands, 3, NULL, 0);
}

MlirValue createClamp(Rewriter *rewriter, MlirValue input, const Clamp *clamp, MlirType type) {
  MlirType element = mlirShapedTypeGetElementType(type);
  Attribute attributes[] = {{"min_val", clampBound(element, clamp->min)},
                            {"max_val", clampBound(element, clamp->max)},
                            {"nan_mode", {NULL}}};
  if (clamp->ignoreNan)
    attributes[2].value =
        mlirAttributeParseGet(rewriter->at.context, stringRef("#tosa.nan_mode<IGNORE>"));
  return createOp(rewriter, OpClamp, type, &input, 1, attributes, clamp->ignoreNan ? 3 : 2);
}

void replaceOperand(Rewriter *rewriter, MlirOperation op, int index, MlirValue value) {
  if (mlirValueEqual(opOperand(op, index), value))
    return;
  suspectDead(rewriter, opProducer(op, index));
  mlirOperationSetOperand(op, index, value);
  touch(rewriter, op);
}

void replaceAttribute(Rewriter *rewriter, MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetInherentAttributeByName(op, stringRef(name), value);
  touch(rewriter, op);
}

void replaceIntegers(Rewriter *rewriter, MlirOperation op, const char *name, const int64_t *values,
                     int count) {
  replaceAttribute(rewriter, op, name, mlirDenseI64ArrayGet(rewriter->at.context, count, values));
}

void replaceOp(Rewriter *rewriter, MlirOperation op, MlirValue value) {
  FOR_EACH_USE(use, opResult(op)) { touch(rewriter, mlirOpOperandGetOwner(use)); }
  mlirValueReplaceAllUsesOfWith(opResult(op), value);
  suspectDead(rewriter, op);
}

void replaceByReshape(Rewriter *rewriter, MlirOperation op, MlirValue value) {
  MlirOperation user = onlyUser(opResult(op));
  if (opIs(user, "tosa.reshape"))
    replaceOperand(rewriter, user, 0, value);
  else
    replaceOp(rewriter, op, createReshape(rewriter, value, opResultType(op)));
}

void interpose(Rewriter *rewriter, MlirValue original, MlirValue derived) {
  MlirOperation maker = definingOp(derived);
  FOR_EACH_USE(use, original) { touch(rewriter, mlirOpOperandGetOwner(use)); }
  mlirValueReplaceAllUsesExcept(original, derived, 1, &maker);
}

void markAbsorbing(Rewriter *rewriter, MlirOperation op) {
  MlirLocation both[] = {mlirOperationGetLocation(op), rewriter->at.location};
  mlirOperationSetLocation(
      op, mlirLocationFusedGet(rewriter->at.context, 2, both, mlirAttributeGetNull()));
}

bool isErased(MlirOperation op) { return mlirBlockIsNull(mlirOperationGetBlock(op)); }

static bool isDead(MlirOperation op) {
  return !isErased(op) && mlirOperationGetNumResults(op) == 1 && isUnused(opResult(op)) &&
         opKind(op) != OpUnknown;
}

void eraseDeadOps(Rewriter *rewriter) {
  OpList *erased = &rewriter->erased;
  int kept = erased->count;
  while (rewriter->maybeDead.count > 0) {
    MlirOperation op = rewriter->maybeDead.items[--rewriter->maybeDead.count];
    if (!isDead(op))
      continue;
    if (rewriter->journal && !opHasTrait(op, TraitConstant))
      sketchRemoves(rewriter->journal, op);
    releaseBytes(rewriter, op);
    for (int i = 0; i < opOperandCount(op); i++)
      suspectDead(rewriter, opProducer(op, i));
    LIST_PUSH(rewriter->lasting, rewriter->erased, op);
    mlirOperationSetOperands(op, 0, NULL);
    mlirOperationRemoveFromParent(op);
  }
  // No list names a constant, so it can go while its memory is still in cache.
  for (int i = kept; i < erased->count; i++)
    if (opHasTrait(erased->items[i], TraitConstant))
      mlirOperationDestroy(erased->items[i]);
    else
      erased->items[kept++] = erased->items[i];
  erased->count = kept;
}

void eraseOp(Rewriter *rewriter, MlirOperation op) {
  suspectDead(rewriter, op);
  eraseDeadOps(rewriter);
}

void destroyErasedOps(Rewriter *rewriter) {
  OpList *erased = &rewriter->erased;
  while (erased->count > 0) {
    if (erased->count > PrefetchDistance)
      prefetchOp(erased->items[erased->count - PrefetchDistance]);
    mlirOperationDestroy(erased->items[--erased->count]);
  }
}
