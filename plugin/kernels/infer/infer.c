#include "plugin/kernels/infer/walker.h"

#include "plugin/ir/function.h"
#include "plugin/ir/tensor.h"
#include "plugin/ir/uses.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>
#include <string.h>

static void setFact(Shapes *shapes, MlirValue value, Fact fact) {
  pointerMapSet(shapes->algebra.arena, &shapes->positions, value.ptr, shapes->facts.count);
  LIST_PUSH(shapes->algebra.arena, shapes->facts, fact);
}

void setDims(Shapes *shapes, MlirValue tensor, const Dims *dims) {
  setFact(shapes, tensor, (Fact){true, *dims});
}

void setScalar(Shapes *shapes, MlirValue integer, Size size) {
  setFact(shapes, integer, (Fact){isTame(size), {1, {size}}});
}

void forgetValue(Shapes *shapes, MlirValue value) {
  if (pointerMapGet(&shapes->positions, value.ptr) >= 0)
    setFact(shapes, value, (Fact){0});
}

static bool factOf(const Shapes *shapes, MlirValue value, Dims *dims) {
  int position = pointerMapGet(&shapes->positions, value.ptr);
  if (position < 0)
    return false;
  *dims = shapes->facts.items[position].dims;
  return shapes->facts.items[position].known;
}

bool dimsOf(const Shapes *shapes, MlirValue tensor, Dims *dims) {
  Tensor type;
  if (!tensorOf(tensor, &type))
    return false;
  if (elementCount(&type.shape) == DynamicSize)
    return factOf(shapes, tensor, dims);
  *dims = (Dims){.rank = type.shape.rank};
  for (int axis = 0; axis < dims->rank; axis++)
    dims->sizes[axis] = sized(type.shape.sizes[axis]);
  return true;
}

bool scalarOf(const Shapes *shapes, MlirValue integer, Size *size) {
  MlirType type = mlirValueGetType(integer);
  if (!mlirTypeIsAIndex(type) && elementOf(type) != ElementI64)
    return false;
  if (opIs(definingOp(integer), "arith.constant")) {
    int64_t value = opInteger(definingOp(integer), "value");
    *size = sized(value);
    return isKnown(*size) && isTame(*size);
  }
  Dims dims;
  if (!factOf(shapes, integer, &dims))
    return false;
  *size = dims.sizes[0];
  return true;
}

bool operandDims(const Walker *w, int operand, Dims *dims) {
  return dimsOf(w->shapes, opOperand(w->op, operand), dims);
}

const char *callStandsFor(MlirOperation op) {
  MlirAttribute name = opAttribute(op, STANDS_FOR_ATTRIBUTE);
  bool marked = opIs(op, "func.call") && !mlirAttributeIsNull(name) && mlirAttributeIsAString(name);
  return marked ? mlirStringAttrGetValue(name).data : "";
}

const char *keepText(Arena *arena, Text *text) {
  char *kept = ARENA_NEW(arena, char, text->length + 1);
  memcpy(kept, textString(text), text->length);
  textFree(text);
  return kept;
}

// Tensors' counts and requirements have one key each.
static bool isNew(Walker *w, Size size, int kind) {
  const void *key = hashKey(((uint64_t)size.bits * 4) + ((uint64_t)kind * 2));
  bool fresh = pointerMapGet(&w->seen, key) < 0;
  pointerMapSet(w->arena, &w->seen, key, 0);
  return fresh;
}

static void require(Walker *w, Size low, Size high, const char *relation) {
  Size room = sizeSub(high, low);
  if (!w->strict || atMost(low, high) || isLocal(room) || !isNew(w, room, 0))
    return;
  Text message = {0};
  printSize(&message, low);
  textFormat(&message, " %s ", relation);
  printSize(&message, high);
  textFormat(&message, " is needed at ");
  describeLocationInCode(w->arena, mlirOperationGetLocation(w->op), &message);
  if (opIs(w->op, "cf.assert")) {
    MlirStringRef reason = mlirStringAttrGetValue(opAttribute(w->op, "msg"));
    textFormat(&message, " (%.*s)", (int)reason.length, reason.data);
  }
  LIST_PUSH(w->arena, w->contract->requirements,
            ((Requirement){low, high, keepText(w->arena, &message)}));
}

void requireAtMost(Walker *w, Size low, Size high) { require(w, low, high, "<="); }

// The value that makes the difference zero, if the symbol is one of its terms and no more.
static bool solveFor(Size symbol, Size difference, Size *value) {
  for (int sign = -1; sign <= 1; sign += 2) {
    *value = sizeAdd(symbol, sizeMul(difference, sign));
    if (!mentions(*value, symbol) && !isLocal(*value) && lowestOf(*value) >= 0 &&
        highestOf(*value) >= 1 && isTame(*value))
      return true;
  }
  return false;
}

// The values that spoke of the symbol are found again in the next walk.
static void bindSomeSymbol(Walker *w, Size difference) {
  Size value;
  for (int i = w->unknowns.count - 1; i >= 0 && !w->restart; i--) {
    Size symbol = w->unknowns.items[i].symbol;
    if (!mentions(difference, symbol) || !solveFor(symbol, difference, &value))
      continue;
    for (Unknown *other = w->unknowns.items; other < w->unknowns.items + w->unknowns.count; other++)
      if (mentions(other->value, symbol))
        other->value = other->symbol;
    w->unknowns.items[i].value = value;
    w->restart = true;
  }
}

Size meet(Walker *w, Size a, Size b) {
  if (sameSize(a, b))
    return a;
  // Unless it is a requirement, what holds in a branch need not hold outside.
  if (w->restartsLeft > 0 &&
      (w->strict || mlirOperationEqual(parentOf(w->op), w->contract->function)))
    bindSomeSymbol(w, sizeSub(a, b));
  require(w, a, b, "==");
  require(w, b, a, "==");
  return isKnown(b) ? b : a;
}

void noteTensor(Walker *w, MlirValue tensor, const Dims *dims) {
  setDims(w->shapes, tensor, dims);
  if (!isKnown(countOf(dims)) && isNew(w, countOf(dims), 1))
    LIST_PUSH(w->arena, w->contract->tensors, *dims);
}

static void settleResult(Walker *w, MlirValue result, Dims dims) {
  Tensor type;
  bool usable = tensorOf(result, &type) && type.shape.rank == dims.rank;
  for (int axis = 0; usable && axis < dims.rank; axis++) {
    Size *size = &dims.sizes[axis];
    if (type.shape.sizes[axis] != DynamicSize)
      *size = meet(w, *size, sized(type.shape.sizes[axis]));
    usable = isTame(*size) && !isLocal(*size) && highestOf(*size) >= 0;
    if (usable)
      requireAtMost(w, sized(0), *size);
  }
  if (usable && isTame(countOf(&dims)))
    noteTensor(w, result, &dims);
}

static bool touchesDynamic(MlirOperation op) {
  for (int i = 0; i < opOperandCount(op); i++)
    if (isDynamic(mlirValueGetType(opOperand(op, i))))
      return true;
  return isDynamic(opResultType(op));
}

static void inferAssertion(Walker *w) {
  enum { Equal = 0, Less = 2, AtMost = 3, Greater = 4, AtLeast = 5 };
  MlirOperation test = opProducer(w->op, 0);
  Size a, b;
  if (!opIs(test, "arith.cmpi") || !scalarOf(w->shapes, opOperand(test, 0), &a) ||
      !scalarOf(w->shapes, opOperand(test, 1), &b) || isLocal(a) || isLocal(b) ||
      !mlirOperationEqual(parentOf(w->op), w->contract->function))
    return;
  int64_t predicate = opInteger(test, "predicate");
  if (predicate == Equal)
    meet(w, a, b);
  else if (predicate == Less || predicate == AtMost)
    requireAtMost(w, sizeAdd(a, predicate == Less), b);
  else if (predicate == Greater || predicate == AtLeast)
    requireAtMost(w, sizeAdd(b, predicate == Greater), a);
  else
    return;
  if (w->strict)
    pointerMapSet(w->arena, &w->shapes->exact, w->op.ptr, 0);
}

static void inferOp(Walker *w) {
  MlirOperation op = w->op;
  if (opIs(op, "cf.assert"))
    inferAssertion(w);
  if (mlirOperationGetNumResults(op) == 0)
    return;
  Size value;
  Dims dims;
  if (inferScalar(w, &value)) {
    setScalar(w->shapes, opResult(op), value);
    return;
  }
  ShapeRule *rule = upstreamRule(op);
  if (!rule && touchesDynamic(op))
    rule = tosaRule(op);
  for (intptr_t i = 0; rule && i < mlirOperationGetNumResults(op) && rule(w, &dims); i++)
    settleResult(w, mlirOperationGetResult(op, i), dims);
}

static bool haveSameDims(const Shapes *shapes, MlirValue a, MlirValue b) {
  Dims x, y;
  bool first = dimsOf(shapes, a, &x), second = dimsOf(shapes, b, &y);
  return first == second && (!first || dimsEqual(&x, &y));
}

void copyDims(Shapes *shapes, MlirValue from, MlirValue to) {
  Dims dims;
  if (isDynamic(mlirValueGetType(to)) && dimsOf(shapes, from, &dims))
    setDims(shapes, to, &dims);
}

static MlirBlock firstBlock(MlirOperation op, int region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

// NOLINTBEGIN(misc-no-recursion): regions nest at most MostNesting deep
static void walkBlock(Walker *w, MlirBlock block);

// A loop's tensors are taken to keep their shapes. If they do not, the walk starts again.
static void walkLoop(Walker *w, MlirOperation loop) {
  bool counted = opIs(loop, "scf.for"), trusted = pointerMapGet(&w->opaque, loop.ptr) < 0;
  int bounds = counted ? 3 : 0, count = opOperandCount(loop) - bounds;
  MlirBlock first = firstBlock(loop, 0), last = firstBlock(loop, !counted);
  for (int i = 0; trusted && i < count; i++)
    copyDims(w->shapes, opOperand(loop, bounds + i), mlirBlockGetArgument(first, counted + i));
  walkBlock(w, first);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(loop); i++) {
    MlirValue kept = counted ? mlirBlockGetArgument(first, 1 + i)
                             : opOperand(mlirBlockGetTerminator(first), 1 + (int)i);
    copyDims(w->shapes, kept, mlirOperationGetResult(loop, i));
    if (!counted)
      copyDims(w->shapes, kept, mlirBlockGetArgument(last, i));
  }
  if (!counted)
    walkBlock(w, last);
  for (int i = 0; trusted && i < count && !w->restart; i++) {
    MlirValue argument = mlirBlockGetArgument(first, counted + i);
    if (dimsOf(w->shapes, argument, &(Dims){0}) &&
        !haveSameDims(w->shapes, argument, opOperand(mlirBlockGetTerminator(last), i))) {
      pointerMapSet(w->arena, &w->opaque, loop.ptr, 0);
      w->restart = true;
    }
  }
}

static void walkRegions(Walker *w, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    for (MlirBlock block = firstBlock(op, (int)i); !mlirBlockIsNull(block);
         block = mlirBlockGetNextInRegion(block))
      walkBlock(w, block);
  for (int i = 0; opIs(op, "scf.if") && i < mlirOperationGetNumResults(op); i++) {
    MlirValue first = opOperand(mlirBlockGetTerminator(firstBlock(op, 0)), i);
    if (haveSameDims(w->shapes, first, opOperand(mlirBlockGetTerminator(firstBlock(op, 1)), i)))
      copyDims(w->shapes, first, mlirOperationGetResult(op, i));
  }
}

static void walkBlock(Walker *w, MlirBlock block) {
  for (MlirOperation op = mlirBlockGetFirstOperation(block);
       !mlirOperationIsNull(op) && !w->restart; op = mlirOperationGetNextInBlock(op)) {
    if (opIs(op, "scf.for") || opIs(op, "scf.while"))
      walkLoop(w, op);
    else
      walkRegions(w, op);
    w->op = op;
    inferOp(w);
  }
}
// NOLINTEND(misc-no-recursion)

// For the next walk.
static void forgetAll(Walker *w) {
  OpList ops = collectOps(w->arena, w->contract->function, NULL);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    for (intptr_t k = 0; k < mlirOperationGetNumResults(op); k++)
      forgetValue(w->shapes, mlirOperationGetResult(op, k));
    MlirBlock block = mlirOperationGetBlock(op);
    bool opens =
        !mlirBlockIsNull(block) && mlirOperationEqual(op, mlirBlockGetFirstOperation(block));
    for (intptr_t k = 0; opens && k < mlirBlockGetNumArguments(block); k++)
      forgetValue(w->shapes, mlirBlockGetArgument(block, k));
  }
  w->seen = (PointerMap){0};
  w->contract->tensors.count = 0;
}

// Of a function with one block.
static void findResults(Walker *w) {
  MlirBlock body = bodyOf(w->contract->function);
  MlirType type = mlirTypeAttrGetValue(opAttribute(w->contract->function, "function_type"));
  MlirOperation end = mlirBlockGetTerminator(body);
  for (int i = 0; i < mlirFunctionTypeGetNumResults(type); i++) {
    Fact result = {.known = !mlirTypeIsATensor(mlirFunctionTypeGetResult(type, i))};
    if (!result.known && opIs(end, "func.return"))
      result.known = dimsOf(w->shapes, opOperand(end, i), &result.dims);
    LIST_PUSH(w->arena, w->contract->results, result);
  }
}

bool inferSizes(Shapes *shapes, MlirOperation function) {
  Arena *arena = shapes->algebra.arena;
  Walker w = {shapes, arena, ARENA_NEW(arena, Contract, 1), .op = function};
  w.contract->function = function;
  if (!declareSymbols(&w))
    return false;
  int declared = w.contract->requirements.count;
  for (w.restartsLeft = 4 * w.unknowns.count;; w.restartsLeft--) {
    w.restart = false;
    w.contract->requirements.count = declared;
    shapeArguments(&w);
    walkRegions(&w, function);
    if (!w.restart)
      break;
    forgetAll(&w);
  }
  findResults(&w);
  LIST_PUSH(arena, shapes->contracts, w.contract);
  return true;
}
