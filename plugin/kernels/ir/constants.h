// Constants as recipes. The steps before packing only say which forms of a weight they want. Equal
// recipes share a buffer, so each form is made and stored once however often it is used.
#ifndef TENSORMORPH_KERNELS_IR_CONSTANTS_H
#define TENSORMORPH_KERNELS_IR_CONSTANTS_H

#include "plugin/kernels/ir/view.h"
#include "plugin/packing/form.h"
#include "plugin/tosa/ops.h"
#include "plugin/tosa/stored.h"

typedef enum {
  RecipeStored,     // as the model holds it
  RecipeUniform,    // `value` throughout
  RecipeCopy,       // the source less `zero`, dense, in the buffer's element type
  RecipeArithmetic, // `op` on the source and the other
  // The source as a matrix, in each of the forms of form.h, and in their order.
  RecipePanels,
  RecipeWords,
  RecipeSpills,
  RecipeColumnSums,
  RecipeWinograd,
  RecipeTapSigns,
} RecipeKind;
_Static_assert(RecipeTapSigns - RecipePanels == FormTapSigns, "each form has a recipe");

typedef struct Recipe {
  RecipeKind kind;
  Stored stored;
  View source, other;
  OpKind op;
  int64_t zero, factor;
  double value;
  Panels panels;
  int outputs; // along one side of a Winograd patch
  int terms;   // the recipes that reading one element follows; set by constantFrom
} Recipe;

// Start with the arena.
typedef struct {
  Arena *arena;
  LIST_OF(Buffer *) buffers;
  PointerMap positions; // by hash
} Constants;

// A dense view of the constant that the recipe makes.
View shapedConstant(Constants *constants, const Recipe *recipe, Element element, const Dims *shape);
View constantFrom(Constants *constants, const Recipe *recipe, Element element, int64_t count);

View storedConstant(Constants *constants, Stored stored, int64_t count, bool splat);
View uniformConstant(Constants *constants, Element element, double value, Size count);
View zeroConstant(Constants *constants, Element element, int64_t count);
View denseConstant(Constants *constants, const View *view);

// Keeps the layout, so that the views of one weight also share its converted form.
View convertedConstant(Constants *constants, const View *view, Element element);

// Whether kernels can read the model's own bytes. A splat or a boolean may be stored otherwise.
bool isReadAsStored(const Buffer *buffer);

static inline bool isForm(const Buffer *buffer) { return buffer->recipe->kind >= RecipePanels; }

enum { MostTerms = 32 };

// Up to MostRead elements of a buffer. Packed forms cannot be read.
void readConstant(const Buffer *buffer, const int64_t *offsets, int count, double *values);

// An element of a view, by row-major index.
double constantAt(const View *view, int64_t index);

// Whether no element of a view is NaN or has a magnitude above the limit.
bool staysWithin(const View *view, double limit);

// Whether all elements of a view pass a test.
bool holdsOnly(const View *view, bool (*test)(double value));
bool isBfloat(double value);

// For two views of one size, of constants that can be read.
bool holdSameValues(const View *a, const View *b);

#endif
