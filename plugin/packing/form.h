// The forms in which kernels read a matrix of weights. A portable library carries this folder's
// code too, and makes the forms of its processor when it starts.
#ifndef TENSORMORPH_PACKING_FORM_H
#define TENSORMORPH_PACKING_FORM_H

#include <stdint.h>

enum { MostRead = 128, WordBits = 32, BfloatBits = 16 };

// `read` gives up to MostRead neighbouring elements of a row.
typedef struct {
  void (*read)(void *source, int64_t row, int64_t first, int count, double *values);
  void *source;
  int64_t rows;
} Matrix;

// How a matrix of weights is cut up. Only the last panel is narrower, and it is padded to `lanes`.
typedef struct {
  int64_t columns, width, lanes;
  int64_t group; // the rows that one step takes
  int64_t run;   // no step takes rows of two runs of this length
} Panels;

typedef enum {
  FormPanels,     // the matrix less `zero`, as [panel][step][column][the factors of a step]
  FormWords,      // numbers with `factor` bits, as [panel][word][column]
  FormSpills,     // the table of spills.h; panels with a `factor` of 1 leave its weights out
  FormColumnSums, // the sum of each column, times `factor`
  FormWinograd,   // 3x3 filters transformed, as [panel][point][input channel][column]
  FormTapSigns,   // 3x3 filters as [input channel][column]: two bits a tap, for its sign plus one
} FormKind;

// Files hold it, so all its fields have 64 bits.
typedef struct {
  int64_t kind, element, bytes;
  int64_t zero, factor;
  int64_t outputs; // along one side of a Winograd patch
  Panels panels;
} MatrixForm;

// `bytes` starts as zeros.
void writeForm(const MatrixForm *form, const Matrix *matrix, void *bytes);

// A word holds neighbouring numbers of one column. It has a slot for each factor of a step, and
// each slot a field for each step, the first one lowest. Gives the lowest bit of a row's field.
static inline int fieldPosition(int bits, int group, int64_t row) {
  int place = (int)(row % (WordBits / bits));
  return (place % group * (WordBits / group)) + (place / group * bits);
}

#endif
