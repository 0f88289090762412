// A size is an integer, or a polynomial in the function's size symbols and in quotients and minima
// of such. Each has one normal form, so sizes that are spelled differently still compare equal.
#ifndef TENSORMORPH_KERNELS_IR_SIZE_H
#define TENSORMORPH_KERNELS_IR_SIZE_H

#include "plugin/support/arena.h"
#include "plugin/support/numbers.h"
#include "plugin/support/text.h"
#include "plugin/tosa/types.h"
#include <assert.h>

// Integers stand for themselves. Above them lie the addresses of polynomials.
typedef struct {
  int64_t bits;
} Size;

#define FIRST_VARIABLE_BITS (INT64_C(1) << 62)

static inline Size sized(int64_t value) { return (Size){value}; }
static inline Size alreadySized(Size size) { return size; }

// The macros below, and others that say so, take a size or an integer.
#define asSize(x) _Generic((x), Size: alreadySized, default: sized)(x)

static inline bool isKnown(Size size) { return size.bits < FIRST_VARIABLE_BITS; }
static inline int64_t known(Size size) {
  assert(isKnown(size));
  return size.bits;
}

// Division rounds down, and its divisor is positive.
Size sumOfSizes(Size a, Size b), productOfSizes(Size a, Size b), quotientOfSizes(Size a, Size b),
    leastOfSizes(Size a, Size b);
Size differenceOfSizes(Size a, Size b), ceilingOfSizes(Size a, Size b),
    greatestOfSizes(Size a, Size b), roundedSize(Size a, Size multiple);

#define sizeAdd(a, b) sumOfSizes(asSize(a), asSize(b))
#define sizeSub(a, b) differenceOfSizes(asSize(a), asSize(b))
#define sizeMul(a, b) productOfSizes(asSize(a), asSize(b))
#define sizeDiv(a, b) quotientOfSizes(asSize(a), asSize(b))
#define sizeCeil(a, b) ceilingOfSizes(asSize(a), asSize(b))
#define sizeRoundUp(a, multiple) roundedSize(asSize(a), asSize(multiple))
#define sizeMin(a, b) leastOfSizes(asSize(a), asSize(b))
#define sizeMax(a, b) greatestOfSizes(asSize(a), asSize(b))

// These hold only if they do for all values of the symbols.
#define sameSize(a, b) (asSize(a).bits == asSize(b).bits)
#define atMost(a, b) (lowestOf(sizeSub(b, a)) >= 0)
#define isMultiple(a, divisor) divideExactly(asSize(a), asSize(divisor), &(Size){0})
bool divideExactly(Size a, Size divisor, Size *quotient);

// A size that divides both: the greatest, if they are known or one divides the other.
Size commonDivisor(Size a, Size b);

// Bounds, which may be loose, and the value at the symbols' typical values.
double lowestOf(Size size);
double highestOf(Size size);
int64_t typical(Size size);

// Whether it is small enough to compute with. Arithmetic that overflows gives one that is not.
bool isTame(Size size);

// Whether it depends on a loop's counter.
bool isLocal(Size size);

void printSize(Text *text, Size size);

// Holds the polynomials. Start with the arena.
typedef struct {
  Arena *arena;
  LIST_OF(const struct Atom *) atoms;
  LIST_OF(const struct Polynomial *) polynomials;
  PointerMap positions; // by hash
} Algebra;

typedef struct {
  const char *name;
  int64_t low, high, typical;
  int origin; // says where its value comes from
  bool local;
} Symbol;

Size newSymbol(Algebra *algebra, const Symbol *symbol);

// May err towards true.
bool mentions(Size size, Size symbol);

typedef struct {
  int rank;
  Size sizes[MaxRank];
} Dims;

Size countOf(const Dims *dims);
bool dimsEqual(const Dims *a, const Dims *b);

// Variable sizes become dynamic ones.
Shape shapeOfDims(const Dims *dims);

#endif
