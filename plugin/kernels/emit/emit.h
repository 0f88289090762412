// Builds the body of one kernel: its frame, index arithmetic and loops.
#ifndef TENSORMORPH_KERNELS_EMIT_H
#define TENSORMORPH_KERNELS_EMIT_H

#include "plugin/ir/op.h"
#include "plugin/kernels/emit/view.h"
#include "plugin/kernels/target.h"

// On the scf.execute_region that holds a kernel: a dictionary with the fields of KernelInfo.
#define KERNEL_ATTRIBUTE "tensormorph.kernel"
#define SCRATCH_ATTRIBUTE "tensormorph.scratch"

// value + constant, as an i64. The value may be null. Keeping the constant apart lets what is
// known at compile time fold away, and lets neighbouring accesses share one base address.
typedef struct {
  MlirValue value;
  int64_t constant;
} Index;

typedef struct {
  Index begin, end;
} Range;

typedef struct {
  const char *kind;
  char description[240];
  double flops, bytes;
} KernelInfo;

// Where a kernel finds an element of a buffer.
typedef struct {
  const Buffer *buffer;
  int64_t offset;
  MlirValue pointer;
} Binding;

typedef struct {
  Arena *arena;
  const Settings *settings;
  MlirContext context;
  Builder outside; // in the graph, just before the kernel
  Builder prelude; // at the kernel's start
  Builder at;      // where the next op goes
  MlirType i64, pointer;
  PointerMap constants; // attributes to positions in `known`
  ValueList known;
  LIST_OF(Binding) bindings;
  // A tile uses every register. If LLVM merged its loads or moved them, it would have to spill.
  bool pinLoads;
  int parts;  // threads that share this kernel
  Index part; // which of them this is
} Emitter;

// A place in the graph where kernels are put.
typedef struct {
  Arena *arena;
  const Settings *settings;
  Builder at;
} Site;

// Appends to the description, as far as it has room.
__attribute__((format(printf, 2, 3))) void describeMore(KernelInfo *info, const char *format, ...);

// A kernel with little work stays on one thread.
int threadsFor(const Settings *settings, const KernelInfo *info);

// The share of the thread with the most items.
static inline double busiestShare(int64_t count, int threads) {
  return (double)ceilDivide(count, threads) / (double)count;
}

Emitter beginKernel(const Site *site, const KernelInfo *info);
void endKernel(Emitter *e);

MlirValue emit(Emitter *e, const char *name, MlirType type, const MlirValue *operands, int count);
MlirValue emitWith(Emitter *e, const char *name, MlirType type, const MlirValue *operands,
                   int count, Attribute attribute);
MlirValue emitConstant(Emitter *e, MlirAttribute value);
MlirValue indexConstant(const Builder *at, int64_t value);
Attribute integerAttribute(Emitter *e, const char *name, int bits, int64_t value);

static inline Index fixed(int64_t constant) { return (Index){{NULL}, constant}; }
static inline bool isFixed(Index index) { return mlirValueIsNull(index.value); }
static inline Index shifted(Index index, int64_t by) {
  return (Index){index.value, index.constant + by};
}
static inline Range upTo(int64_t end) { return (Range){fixed(0), fixed(end)}; }

MlirValue indexValue(Emitter *e, Index index);
Index plus(Emitter *e, Index a, Index b);
Index minus(Emitter *e, Index a, Index b);
Index times(Emitter *e, Index a, int64_t factor);
Index quotient(Emitter *e, Index a, int64_t divisor); // a is not negative
Index modulo(Emitter *e, Index a, int64_t divisor);   // a is not negative
Index least(Emitter *e, Index a, Index b);
Index greatest(Emitter *e, Index a, Index b);
Index emitOffset(Emitter *e, const Layout *layout, Index index);

// This thread's share of `count` items.
Range ownShare(Emitter *e, int64_t count);

typedef struct {
  Index index;
  MlirOperation op; // null if the loop runs once and was left out
  Builder around;
} Loop;

// `carried` holds the loop-carried values: the first ones, then those of the body, then the
// results.
Loop beginLoop(Emitter *e, Range range, int64_t step, MlirValue *carried, int count);
void endLoop(Emitter *e, const Loop *loop, MlirValue *carried, int count);
Loop beginPlainLoop(Emitter *e, Range range);
void endPlainLoop(Emitter *e, const Loop *loop);

// Ends with endPlainLoop.
Loop beginIf(Emitter *e, MlirValue condition);
void beginElse(Emitter *e, const Loop *branch);

// Covers [0, total) with some pieces of one width followed by some of a smaller one. The body of
//   for (Pieces p = pieces(total, width); nextPiece(e, &p);)
// is emitted once for each width, inside a loop over the pieces that have it.
typedef struct {
  Index number, start; // of the current piece
  int64_t size;
  int64_t count, wideCount, width, narrowWidth;
  Range visited; // which numbers
  int phase;
  Loop loop;
} Pieces;

// All pieces are whole but the last.
Pieces pieces(int64_t total, int64_t width);

// As few pieces as that, but their widths differ by at most one.
Pieces evenPieces(int64_t total, int64_t width);

static inline Pieces only(Pieces all, Range numbers) {
  all.visited = numbers;
  return all;
}

bool nextPiece(Emitter *e, Pieces *p);

// Where a piece starts; the total for the number after the last.
Index pieceStart(Emitter *e, const Pieces *p, Index number);

// A loop over a range in steps of `length`. Sets `chunk` to the current part of the range.
Loop beginChunks(Emitter *e, Range range, int64_t length, Range *chunk);

#endif
