#include "plugin/kernels/ir/constants.h"

#include <assert.h>

View constantFrom(Constants *constants, const Recipe *recipe, Element element, int64_t count) {
  assert(!recipe->source.buffer || (isConstant(&recipe->source) && staysInside(&recipe->source)));
  Recipe *kept = ARENA_NEW(constants->arena, Recipe, 1);
  *kept = *recipe;
  View view = newBuffer(constants->arena, BufferConstant, element, &(Shape){1, {count}});
  view.buffer->recipe = kept;
  return view;
}

View storedConstant(Constants *constants, Stored stored, int64_t count, bool splat) {
  View view = constantFrom(constants, &(Recipe){RecipeStored, .stored = stored}, stored.element,
                           splat ? 1 : count);
  view.layout = stridedLayout(count, splat ? 0 : 1);
  return view;
}

View zeroConstant(Constants *constants, Element element, int64_t count) {
  return constantFrom(constants, &(Recipe){.kind = RecipeZeros}, element, count);
}

View denseConstant(Constants *constants, const View *view) {
  return constantFrom(constants, &(Recipe){RecipeCopy, .source = *view}, view->buffer->element,
                      layoutSize(&view->layout));
}

double bufferAt(const Buffer *buffer, int64_t offset) {
  const Recipe *recipe = buffer->recipe;
  assert(offset >= 0 && offset < buffer->shape.sizes[0]);
  switch (recipe->kind) {
  case RecipeStored:
    return storedReal(recipe->stored, offset);
  case RecipeCopy:
    return constantAt(&recipe->source, offset) - (double)recipe->zero;
  default:
    assert(recipe->kind == RecipeZeros);
    return 0;
  }
}

double constantAt(const View *view, int64_t index) {
  return bufferAt(view->buffer, view->offset + layoutOffset(&view->layout, index));
}
