// The elementwise work of a kernel, done in registers: the epilogue after its loop nest, the
// prologue before it, or all there is. Every kernel shares this one evaluator.
#ifndef TENSORMORPH_KERNELS_PROGRAM_H
#define TENSORMORPH_KERNELS_PROGRAM_H

#include "plugin/ir/clamp.h"
#include "plugin/kernels/emit/elementwise.h"
#include "plugin/kernels/emit/memory.h"

typedef enum { TermAnchor, TermLoad, TermClamp, TermOp } TermKind;

typedef struct {
  TermKind kind;
  View view;
  Clamp clamp;
  const Node *node;
  int operands[MaxArity], arity; // earlier terms
} Term;

// Its value is that of the last term.
typedef struct {
  Term *terms;
  int count;
  Element element;
  int64_t size; // elements
} Program;

// What becomes of a loop nest's results.
typedef struct {
  Program program;
  View output;
} Tail;

Program loadProgram(Arena *arena, const View *view);

// The view that the program merely reads, or NULL if it computes something.
const View *plainView(const Program *program);

// The largest divisor of `run` that is an even run in every view that the program reads.
int64_t programRun(const Program *program, int64_t run);

// Whether some view needs an access for each lane.
bool programGathers(const Program *program);

// Adds the bytes read to the kernel's, and the ops' names to its description.
void describeProgram(const Program *program, KernelInfo *info);
void describeTail(const Tail *tail, KernelInfo *info);

// `anchor` is the loop nest's value, if the program has one.
MlirValue evaluate(Emitter *e, const Program *program, Position position, MlirValue anchor);
MlirValue evaluateInput(Emitter *e, const Program *program, Position position);

// Evaluates and stores. The value may have more lanes than the position.
void finish(Emitter *e, const Tail *tail, Position position, MlirValue anchor);

// Asks for the memory that finishing `width` columns will read and write. Another core
// may hold it, and stores would wait for one line after the other.
void prefetchTail(Emitter *e, const Tail *tail, Position first, int64_t width);

// Finishes `width` columns, from consecutive vectors.
void finishRow(Emitter *e, const Tail *tail, Position first, int64_t width,
               const MlirValue *values);

// The position of the n-th vector of a piece of a row that is `width` long.
Position vectorAt(const Emitter *e, Position first, int64_t width, int n);
int vectorsIn(const Emitter *e, int64_t width);

#endif
