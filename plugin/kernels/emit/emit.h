// The frame of one kernel, and the ops within it.
#ifndef TENSORMORPH_KERNELS_EMIT_H
#define TENSORMORPH_KERNELS_EMIT_H

#include "plugin/kernels/emit/storage.h"
#include "plugin/kernels/schedule/schedule.h"

// On the scf.execute_region that holds a kernel: a dictionary with its Summary and schedule.
#define KERNEL_ATTRIBUTE "tensormorph.kernel"

// On a kernel that link-threads shares: the length of its head, and the most parts that pay. The
// head is its first arguments: its part, the number of parts, then each scratch and its bytes.
// Until the kernel is a function, an op at its start has this attribute, and those as operands.
#define SHARED_ATTRIBUTE "tensormorph.shared"
enum { FirstScratch = 2 };

// value + constant, as an i64. The value may be null. Keeping the constant apart lets what is
// known at compile time fold away, and lets neighbouring accesses share one base address.
typedef struct {
  MlirValue value;
  Size constant;
} Index;

// Where a kernel finds an element of a buffer.
typedef struct {
  const Buffer *buffer;
  Size offset;
  MlirValue pointer;
} Binding;

typedef struct {
  Arena *arena;
  const Settings *settings;
  Storage *storage;
  MlirContext context;
  Builder outside; // in the graph, just before the kernel
  Builder prelude; // at the kernel's start
  Builder at;      // where the next op goes
  MlirType i64, pointer;
  PointerMap constants; // attributes to positions in `known`
  ValueList known;
  LIST_OF(Binding) bindings;
  SizeWriter sizes; // writes at the kernel's start
  // In the last piece of variable columns. Accesses leave out the lanes that lie past them.
  bool ragged;
  // A tile uses every register. If LLVM merged its loads or moved them, it would have to spill.
  bool pinLoads;
  Index parts;    // threads that share this kernel
  Index part;     // which of them this is
  ValueList head; // empty unless the run time shares the kernel
} Emitter;

Emitter beginKernel(Storage *storage, const Settings *settings, Builder at,
                    const Schedule *schedule);
void endKernel(Emitter *e, const Schedule *schedule);

static inline bool isShared(const Emitter *e) { return !mlirValueIsNull(e->part.value); }

MlirValue emit(Emitter *e, const char *name, MlirType type, const MlirValue *operands, int count);
MlirValue emitWith(Emitter *e, const char *name, MlirType type, const MlirValue *operands,
                   int count, Attribute attribute);
MlirValue emitConstant(Emitter *e, MlirAttribute value);
Attribute integerAttribute(Emitter *e, const char *name, int bits, int64_t value);

MlirNamedAttribute named(MlirContext context, const char *name, MlirAttribute value);

// Creates an op from its state, with `body` in its first region, and moves `at` into that body.
MlirOperation enterOp(Builder *at, MlirOperationState *state, MlirBlock body, int regions);

#endif
