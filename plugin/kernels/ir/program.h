// The elementwise work of a kernel, done in registers: the epilogue after its loop nest, the
// prologue before it, or all there is. Every value in a program has the same row-major index.
#ifndef TENSORMORPH_KERNELS_IR_PROGRAM_H
#define TENSORMORPH_KERNELS_IR_PROGRAM_H

#include "plugin/kernels/ir/view.h"
#include "plugin/tosa/clamp.h"
#include "plugin/tosa/ops.h"

enum { MaxArity = 3 };

typedef struct {
  double low, high;
} Bounds;

typedef struct {
  bool unsignedInput, unsignedOutput, doubleRound;
  int64_t inputZero, outputZero;
  Bounds multipliers, shifts;
} Rescaling;

// An elementwise op with its parameters.
typedef struct {
  OpKind kind;
  int arity; // the leading operands, which differ from element to element
  Element result;
  union {
    Clamp clamp;
    Rescaling rescaling;
    bool ignoreNan;  // maximum, minimum
    bool round;      // arithmetic_right_shift
    Element from;    // cast
    int64_t shift;   // mul
    double zeros;    // negate: the sum of its two zero points
    double exponent; // pow: NaN unless it is one constant
  };
} Operation;

// A table looks its operand up in the term's view.
typedef enum { TermNest, TermLoad, TermOp } TermKind;

typedef struct {
  TermKind kind;
  View view;
  Operation operation;
  int operands[MaxArity]; // earlier terms
} Term;

// Its value is that of the last term.
typedef struct {
  Term *terms;
  int count;
  Element element;
  Size size; // elements
} Program;

// What becomes of a loop nest's results.
typedef struct {
  Program program;
  View output;
} Tail;

Program loadProgram(Arena *arena, const View *view);

// The view that the program merely reads, or NULL if it computes something.
const View *plainView(const Program *program);

// A large divisor of `run` that is an even run in every view that the program reads.
Size programRun(const Program *program, Size run);

bool programsEqual(const Program *a, const Program *b);

// A copy with room for that many more terms, and the way to add one. It gives the term's number.
Program copyProgram(Arena *arena, const Program *program, int room);
int appendTerm(Program *program, const Term *term);

// Whether some view needs an access for each lane.
bool programGathers(const Program *program);

#endif
