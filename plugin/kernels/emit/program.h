// The one evaluator of programs, which every kernel shares.
#ifndef TENSORMORPH_KERNELS_EMIT_PROGRAM_H
#define TENSORMORPH_KERNELS_EMIT_PROGRAM_H

#include "plugin/kernels/emit/access.h"
#include "plugin/kernels/ir/program.h"

// `nest` is the loop nest's value, if the program has one.
MlirValue evaluate(Emitter *e, const Program *program, Position position, MlirValue nest);
MlirValue evaluateInput(Emitter *e, const Program *program, Position position);

// Evaluates and stores. The value may have more lanes than the position.
void finish(Emitter *e, const Tail *tail, Position position, MlirValue nest);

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
