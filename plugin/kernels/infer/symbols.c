// A function's symbols: those that its tensormorph.sizes declares, or else one for each dynamic
// axis of an argument.
#include "plugin/kernels/infer/walker.h"

#include "plugin/ir/function.h"
#include "plugin/ir/tensor.h"
#include <inttypes.h>
#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>

#define SIZES_ATTRIBUTE "tensormorph.sizes"

enum { TypicalLength = 128, TypicalSide = 224, MostAffineDepth = 32 };

typedef LIST_OF(Source) SourceList;

static SourceList dynamicAxes(const Walker *w) {
  MlirBlock entry = bodyOf(w->contract->function);
  SourceList axes = {0};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++) {
    Tensor tensor = {0};
    MlirValue argument = mlirBlockGetArgument(entry, i);
    tensorOf(argument, &tensor);
    for (int axis = 0; axis < tensor.shape.rank; axis++)
      if (tensor.shape.sizes[axis] == DynamicSize)
        LIST_PUSH(w->arena, axes, ((Source){argument, axis, 1, 0}));
  }
  return axes;
}

Size addSymbol(Shapes *shapes, Symbol symbol, Source source) {
  symbol.origin = shapes->sources.count;
  LIST_PUSH(shapes->algebra.arena, shapes->sources, source);
  return newSymbol(&shapes->algebra, &symbol);
}

static Symbol symbolOfAxis(const Walker *w, const Source *axis, int64_t low) {
  Tensor tensor;
  tensorOf(axis->value, &tensor);
  Text name = {0};
  textFormat(&name, "input%d_%d", (int)mlirBlockArgumentGetArgNumber(axis->value), axis->axis);
  int64_t usual = tensor.shape.rank >= 4 ? TypicalSide : TypicalLength;
  return (Symbol){keepText(w->arena, &name), low, INT32_MAX, .typical = axis->axis ? usual : 1};
}

static void addRequirement(Walker *w, Size low, Size high, const char *message) {
  LIST_PUSH(w->arena, w->contract->requirements, ((Requirement){low, high, message}));
}

// Unchecked callers may pass anything that is not negative.
static void addUnknown(Walker *w, Symbol symbol, Source source) {
  if (!w->shapes->checked)
    symbol = (Symbol){symbol.name, 0, INT32_MAX, .typical = symbol.typical};
  Size size = addSymbol(w->shapes, symbol, source);
  LIST_PUSH(w->arena, w->unknowns, ((Unknown){size, size}));
  Text text = {0};
  textFormat(&text, "%s must be within %" PRId64 "..%" PRId64, symbol.name, symbol.low,
             symbol.high);
  const char *message = keepText(w->arena, &text);
  addRequirement(w, sized(symbol.low), size, message);
  addRequirement(w, size, sized(symbol.high), message);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MostAffineDepth deep
static bool evaluate(MlirAffineExpr e, const Size *symbols, int depth, Size *size) {
  if (mlirAffineExprIsAConstant(e) || mlirAffineExprIsASymbol(e)) {
    *size = mlirAffineExprIsASymbol(e)
                ? symbols[mlirAffineSymbolExprGetPosition(e)]
                : sized(smaller(mlirAffineConstantExprGetValue(e), INT32_MAX));
    return true;
  }
  Size a, b;
  bool adds = mlirAffineExprIsAAdd(e);
  if (depth == MostAffineDepth || (!adds && !mlirAffineExprIsAMul(e)) ||
      !evaluate(mlirAffineBinaryOpExprGetLHS(e), symbols, depth + 1, &a) ||
      !evaluate(mlirAffineBinaryOpExprGetRHS(e), symbols, depth + 1, &b))
    return false;
  *size = adds ? sizeAdd(a, b) : sizeMul(a, b);
  return isTame(*size);
}

static bool evaluateAxis(const Walker *w, int number, const Size *symbols, Size *size) {
  return evaluate(mlirAffineMapGetResult(mlirAffineMapAttrGetValue(w->axes), number), symbols, 0,
                  size);
}

static Size *currentValues(const Walker *w) {
  Size *values = ARENA_NEW(w->arena, Size, w->unknowns.count);
  for (int i = 0; i < w->unknowns.count; i++)
    values[i] = w->unknowns.items[i].value;
  return values;
}

// Each symbol is read from the first axis that is a * symbol + b.
static bool findSources(Walker *w, const SourceList *axes) {
  Size *symbols = currentValues(w), size, scale;
  for (int i = 0; i < w->unknowns.count; i++) {
    Source *source = &w->shapes->sources.items[w->shapes->sources.count - w->unknowns.count + i];
    Size symbol = symbols[i];
    for (int k = 0; k < axes->count && mlirValueIsNull(source->value); k++) {
      Size shift;
      symbols[i] = sized(0);
      bool valid = evaluateAxis(w, k, symbols, &shift);
      symbols[i] = symbol;
      if (!valid || !evaluateAxis(w, k, symbols, &size))
        return false;
      if (isKnown(shift) && divideExactly(sizeSub(size, shift), symbol, &scale) && isKnown(scale) &&
          known(scale) > 0)
        *source = (Source){axes->items[k].value, axes->items[k].axis, known(scale), known(shift)};
    }
    if (mlirValueIsNull(source->value))
      return false;
  }
  return true;
}

static void requireEqual(Walker *w, Size given, Size wanted, Text *start) {
  printSize(start, wanted);
  const char *message = keepText(w->arena, start);
  addRequirement(w, given, wanted, message);
  addRequirement(w, wanted, given, message);
}

static bool checkAxes(Walker *w, const SourceList *axes) {
  Size *symbols = currentValues(w), wanted;
  for (int k = 0; k < axes->count; k++) {
    const Source *axis = &axes->items[k];
    if (!evaluateAxis(w, k, symbols, &wanted))
      return false;
    Text text = {0};
    textFormat(&text, "axis %d of input %d must be ", axis->axis,
               (int)mlirBlockArgumentGetArgNumber(axis->value));
    requireEqual(w, addSymbol(w->shapes, symbolOfAxis(w, axis, 0), *axis), wanted, &text);
  }
  return true;
}

static MlirAttribute field(MlirAttribute fields, const char *name, bool (*isRight)(MlirAttribute)) {
  MlirAttribute found = mlirDictionaryAttrGetElementByName(fields, stringRef(name));
  return !mlirAttributeIsNull(found) && isRight(found) ? found : mlirAttributeGetNull();
}

static bool readSymbols(Walker *w, MlirAttribute fields, const SourceList *axes) {
  intptr_t count = mlirAffineMapGetNumSymbols(mlirAffineMapAttrGetValue(w->axes));
  MlirAttribute names = field(fields, "names", mlirAttributeIsAArray), numbers[3];
  static const char *const keys[] = {"low", "high", "typical"};
  for (int i = 0; i < COUNT_OF(keys); i++) {
    numbers[i] = field(fields, keys[i], mlirAttributeIsADenseI64Array);
    if (mlirAttributeIsNull(numbers[i]) || mlirDenseArrayGetNumElements(numbers[i]) != count)
      return false;
  }
  if (mlirAttributeIsNull(names) || mlirArrayAttrGetNumElements(names) != count)
    return false;
  for (intptr_t i = 0; i < count; i++) {
    MlirAttribute name = mlirArrayAttrGetElement(names, i);
    Symbol symbol = {.low = mlirDenseI64ArrayGetElement(numbers[0], i),
                     .high = smaller(mlirDenseI64ArrayGetElement(numbers[1], i), INT32_MAX),
                     .typical = mlirDenseI64ArrayGetElement(numbers[2], i)};
    if (!mlirAttributeIsAString(name) || symbol.low < 0 || symbol.high < larger(symbol.low, 1))
      return false;
    symbol.name = mlirStringAttrGetValue(name).data;
    symbol.typical = larger(1, smaller(symbol.typical, symbol.high));
    addUnknown(w, symbol, (Source){0});
  }
  return findSources(w, axes) && checkAxes(w, axes);
}

static bool reportDamage(MlirOperation function) {
  return fail(mlirOperationGetLocation(function),
              "this function's " SIZES_ATTRIBUTE " is damaged: it needs names, low, high, typical "
              "and axes, and for each symbol an axis a * symbol + b");
}

bool declareSymbols(Walker *w) {
  MlirOperation function = w->contract->function;
  MlirAttribute fields = opAttribute(function, SIZES_ATTRIBUTE);
  SourceList axes = dynamicAxes(w);
  w->strict = w->shapes->checked && isPublic(function);
  if (!mlirAttributeIsNull(fields) && axes.count > 0) {
    if (mlirAttributeIsADictionary(fields))
      w->axes = field(fields, "axes", mlirAttributeIsAAffineMap);
    if (mlirAttributeIsNull(w->axes))
      return reportDamage(function);
    // Pinning some sizes since has made it stale.
    if (mlirAffineMapGetNumResults(mlirAffineMapAttrGetValue(w->axes)) == axes.count) {
      w->strict = true;
      return readSymbols(w, fields, &axes) || reportDamage(function);
    }
  }
  w->axes = mlirAttributeGetNull();
  for (int k = 0; k < axes.count; k++)
    addUnknown(w, symbolOfAxis(w, &axes.items[k], w->strict), axes.items[k]);
  return true;
}

void shapeArguments(Walker *w) {
  for (const Unknown *u = w->unknowns.items; u < w->unknowns.items + w->unknowns.count; u++) {
    if (sameSize(u->symbol, u->value))
      continue;
    Text text = {0};
    printSize(&text, u->symbol);
    textFormat(&text, " must equal ");
    requireEqual(w, u->symbol, u->value, &text);
  }
  MlirBlock entry = bodyOf(w->contract->function);
  Size *values = currentValues(w);
  for (int i = 0, number = 0; i < mlirBlockGetNumArguments(entry); i++) {
    Tensor tensor;
    if (!tensorOf(mlirBlockGetArgument(entry, i), &tensor))
      continue;
    Dims dims = {.rank = tensor.shape.rank};
    for (int axis = 0; axis < dims.rank; axis++) {
      if (tensor.shape.sizes[axis] != DynamicSize)
        dims.sizes[axis] = sized(tensor.shape.sizes[axis]);
      else if (mlirAttributeIsNull(w->axes))
        dims.sizes[axis] = values[number++];
      else
        evaluateAxis(w, number++, values, &dims.sizes[axis]);
    }
    if (isTame(countOf(&dims)))
      noteTensor(w, mlirBlockGetArgument(entry, i), &dims);
  }
}
