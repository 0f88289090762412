// Constants as recipes. Fusing and scheduling only say which forms of a weight they want, and the
// pack step makes the bytes of those that a kernel reads.
#ifndef TENSORMORPH_KERNELS_IR_CONSTANTS_H
#define TENSORMORPH_KERNELS_IR_CONSTANTS_H

#include "plugin/kernels/ir/view.h"
#include "plugin/tosa/stored.h"

typedef enum {
  RecipeStored, // as the model holds it
  RecipeZeros,
  RecipeCopy,       // the source, dense, less `zero`
  RecipePanels,     // a matrix less `zero`, as [panel][step][column][the factors of a step]
  RecipeColumnSums, // the sum of each column of a matrix, times `factor`
  RecipeWinograd,   // 3x3 filters transformed, as [panel][point][input channel][column]
} RecipeKind;

// How a matrix of weights is cut up. Only the last panel is narrower, and it is padded to `lanes`.
typedef struct {
  int64_t columns, width, lanes;
  int64_t group; // the rows that one step takes
  int64_t run;   // no step takes rows of two runs of this length
} Panels;

typedef struct Recipe {
  RecipeKind kind;
  Stored stored;
  View source;
  int64_t zero, factor;
  Panels panels;
  int outputs; // along one side of a Winograd patch
} Recipe;

typedef struct {
  Arena *arena;
} Constants;

// A dense view of the constant that the recipe makes.
View constantFrom(Constants *constants, const Recipe *recipe, Element element, int64_t count);

View storedConstant(Constants *constants, Stored stored, int64_t count, bool splat);
View zeroConstant(Constants *constants, Element element, int64_t count);
View denseConstant(Constants *constants, const View *view);

// An element of a buffer, and one of a view by row-major index. Packed forms cannot be read.
double bufferAt(const Buffer *buffer, int64_t offset);
double constantAt(const View *view, int64_t index);

#endif
