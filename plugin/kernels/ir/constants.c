#include "plugin/kernels/ir/constants.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static uint64_t mixView(uint64_t hash, const View *view) {
  hash = mixHash(mixHash(hash, (uintptr_t)view->buffer), view->offset.bits);
  for (const Digit *digit = view->layout.digits; digit < view->layout.digits + view->layout.count;
       digit++)
    hash = mixHash(mixHash(hash, digit->size.bits), digit->stride.bits);
  return hash;
}

static bool makes(const Buffer *buffer, const Recipe *r, Element element, const Dims *shape) {
  const Recipe *own = buffer->recipe;
  return buffer->element == element && dimsEqual(&buffer->shape, shape) && own->kind == r->kind &&
         own->stored.data == r->stored.data && own->stored.bitPacked == r->stored.bitPacked &&
         viewsEqual(&own->source, &r->source) && viewsEqual(&own->other, &r->other) &&
         own->op == r->op && own->zero == r->zero && own->factor == r->factor &&
         own->outputs == r->outputs && own->value == r->value &&
         memcmp(&own->panels, &r->panels, sizeof(Panels)) == 0;
}

static int termsOf(const View *view) {
  assert(!view->buffer || (isConstant(view) && staysInside(view)));
  return view->buffer ? view->buffer->recipe->terms : 0;
}

View shapedConstant(Constants *constants, const Recipe *recipe, Element element,
                    const Dims *shape) {
  uint64_t hash =
      mixHash(mixHash((uintptr_t)recipe->stored.data, recipe->kind), known(countOf(shape)));
  hash = mixView(mixView(hash, &recipe->source), &recipe->other);
  for (int position; (position = pointerMapGet(&constants->positions, hashKey(hash))) >= 0;
       hash += 2)
    if (makes(constants->buffers.items[position], recipe, element, shape))
      return wholeView(constants->buffers.items[position]);

  Recipe *kept = ARENA_NEW(constants->arena, Recipe, 1);
  *kept = *recipe;
  kept->terms = 1 + termsOf(&recipe->source) + termsOf(&recipe->other);
  View view = newBuffer(constants->arena, BufferConstant, element, shape);
  view.buffer->recipe = kept;
  pointerMapSet(constants->arena, &constants->positions, hashKey(hash), constants->buffers.count);
  LIST_PUSH(constants->arena, constants->buffers, view.buffer);
  return view;
}

View constantFrom(Constants *constants, const Recipe *recipe, Element element, int64_t count) {
  return shapedConstant(constants, recipe, element, &(Dims){1, {sized(count)}});
}

View storedConstant(Constants *constants, Stored stored, int64_t count, bool splat) {
  View view = constantFrom(constants, &(Recipe){RecipeStored, .stored = stored}, stored.element,
                           splat ? 1 : count);
  view.layout = stridedLayout(count, splat ? 0 : 1);
  return view;
}

View uniformConstant(Constants *constants, Element element, double value, Size count) {
  View view = constantFrom(constants, &(Recipe){RecipeUniform, .value = value}, element, 1);
  view.layout = stridedLayout(count, 0);
  return view;
}

View zeroConstant(Constants *constants, Element element, int64_t count) {
  return constantFrom(constants, &(Recipe){.kind = RecipeUniform}, element, count);
}

View denseConstant(Constants *constants, const View *view) {
  return constantFrom(constants, &(Recipe){RecipeCopy, .source = *view}, view->buffer->element,
                      known(layoutSize(&view->layout)));
}

View convertedConstant(Constants *constants, const View *view, Element element) {
  if (element == view->buffer->element)
    return *view;
  Recipe recipe = {RecipeCopy, .source = wholeView(view->buffer)};
  View converted = *view;
  converted.buffer = shapedConstant(constants, &recipe, element, &view->buffer->shape).buffer;
  return converted;
}

bool isReadAsStored(const Buffer *buffer) {
  return buffer->recipe->kind == RecipeStored && buffer->element != ElementBool &&
         known(countOf(&buffer->shape)) > 1;
}

// NOLINTBEGIN(misc-no-recursion): recipes nest at most MostTerms deep
static void readView(const View *view, const int64_t *indices, int count, double *values) {
  int64_t offsets[MostRead];
  offsets[0] = 0; // GCC cannot tell that the count is positive
  for (int i = 0; i < count; i++)
    offsets[i] = known(view->offset) + layoutOffset(&view->layout, indices[i]);
  readConstant(view->buffer, offsets, count, values);
}

// A double holds these exactly, or with so many more bits that rounding twice changes nothing.
static double calculate(OpKind op, double a, double b) {
  switch (op) {
  case OpAdd:
    return a + b;
  case OpSub:
    return a - b;
  case OpMul:
    return a * b;
  case OpDivf:
    return a / b;
  default:
    assert(op == OpBitwiseAnd);
    return (double)((int64_t)a & (int64_t)b);
  }
}

// Floats round and integers wrap around.
static void narrow(Element element, int count, double *values) {
  if (isFloat(element)) {
    for (int i = 0; i < count; i++)
      values[i] = element == ElementF32 ? (float)values[i] : roundToElement(element, values[i]);
    return;
  }
  if (element == ElementI64) // such constants are small, and not folded
    return;
  uint64_t half = UINT64_C(1) << ((8 * elementBytes(element)) - 1);
  for (int i = 0; i < count; i++)
    values[i] = (double)(((uint64_t)(int64_t)values[i] + half) & ((2 * half) - 1)) - (double)half;
}

void readConstant(const Buffer *buffer, const int64_t *offsets, int count, double *values) {
  const Recipe *recipe = buffer->recipe;
  assert(count <= MostRead && recipe->kind <= RecipeArithmetic);
  if (recipe->kind == RecipeStored) {
    gatherStored(recipe->stored, offsets, count, values);
    return;
  }
  if (recipe->kind == RecipeUniform) {
    for (int i = 0; i < count; i++)
      values[i] = recipe->value;
    return;
  }
  readView(&recipe->source, offsets, count, values);
  if (recipe->kind == RecipeArithmetic) {
    double others[MostRead];
    readView(&recipe->other, offsets, count, others);
    for (int i = 0; i < count; i++)
      values[i] = calculate(recipe->op, values[i], others[i]);
  }
  for (int i = 0; recipe->zero != 0 && i < count; i++)
    values[i] -= (double)recipe->zero;
  narrow(buffer->element, count, values);
}
// NOLINTEND(misc-no-recursion)

double constantAt(const View *view, int64_t index) {
  double value = 0;
  readView(view, &index, 1, &value);
  return value;
}

// Without a test, the limit decides.
static bool allPass(const View *view, bool (*test)(double value), double limit) {
  View walk = {view->buffer, view->offset, inMemoryOrder(&view->layout)};
  int64_t total = known(layoutSize(&walk.layout)), indices[MostRead];
  double values[MostRead];
  for (int64_t first = 0; first < total; first += MostRead) {
    int count = (int)smaller(MostRead, total - first);
    for (int i = 0; i < count; i++)
      indices[i] = first + i;
    readView(&walk, indices, count, values);
    for (int i = 0; i < count; i++)
      if (!(test ? test(values[i]) : fabs(values[i]) <= limit))
        return false;
  }
  return true;
}

bool staysWithin(const View *view, double limit) { return allPass(view, NULL, limit); }

bool holdsOnly(const View *view, bool (*test)(double value)) { return allPass(view, test, 0); }

bool isBfloat(double value) {
  float single = (float)value;
  uint32_t bits = 0;
  memcpy(&bits, &single, sizeof bits);
  return (bits & UINT16_MAX) == 0 && !isnan(value);
}

bool holdSameValues(const View *a, const View *b) {
  if (viewsEqual(a, b))
    return true;
  int64_t total = known(layoutSize(&a->layout)), indices[MostRead];
  double ours[MostRead], theirs[MostRead];
  for (int64_t first = 0; first < total; first += MostRead) {
    int count = (int)smaller(MostRead, total - first);
    for (int i = 0; i < count; i++)
      indices[i] = first + i;
    readView(a, indices, count, ours);
    readView(b, indices, count, theirs);
    for (int i = 0; i < count; i++)
      if (ours[i] != theirs[i] || signbit(ours[i]) != signbit(theirs[i]))
        return false;
  }
  return true;
}
