// What a variable size is made of, for the code that prints or emits one.
#ifndef TENSORMORPH_KERNELS_IR_POLYNOMIAL_H
#define TENSORMORPH_KERNELS_IR_POLYNOMIAL_H

#include "plugin/kernels/ir/size.h"

enum { MostDegree = 12, MostMonomials = 128 };

typedef enum { AtomSymbol, AtomQuotient, AtomLeast } AtomKind;

// What holds for an atom or a polynomial, whatever the symbols are.
typedef struct {
  double low, high, typical;
  uint64_t symbols; // a bit for each, modulo 64
  int depth;        // of atoms within atoms
  bool local;
} Facts;

typedef struct Atom {
  AtomKind kind;
  Symbol symbol;
  Size a, b;
  Facts facts;
} Atom;

typedef struct {
  int64_t factor;
  uint16_t atoms[MostDegree]; // their numbers from 1, falling, then zeros
} Monomial;

typedef struct Polynomial {
  Algebra *algebra;
  int serial, count;
  const Monomial *terms; // in falling lexical order of their atoms
  Facts facts;
} Polynomial;

// A polynomial in the making.
typedef struct {
  Algebra *algebra; // null while it is a number
  bool overflowed;
  int count;
  Monomial terms[MostMonomials];
} Sum;

// What arithmetic gives when it overflows, or is given this.
#define WILD_SIZE ((Size){FIRST_VARIABLE_BITS})

// Null for a known size and for the wild one.
const Polynomial *polynomialOf(Size size);
const Atom *atomOf(const Algebra *algebra, int number);
int degreeOf(const Monomial *term);
Facts factsOf(Size size);

void startSum(Sum *sum, Size size);
void addMonomial(Sum *sum, const Monomial *term);
void addMultiple(Sum *sum, Size size, const Monomial *times);
Size finishSum(const Sum *sum);

// Equal quotients and minima get one number.
Size atomSize(Algebra *algebra, const Atom *atom);

#endif
