// Builds the small functions and globals that compiled code carries with it, in the LLVM dialect.
#ifndef TENSORMORPH_KERNELS_ROUTINE_H
#define TENSORMORPH_KERNELS_ROUTINE_H

#include "plugin/ir/op.h"
#include <mlir-c/Dialect/LLVM.h>

// Where a module's next routine goes, where that routine's next op goes, and the common types.
typedef struct {
  Builder module, at;
  MlirType none, i1, i8, i32, i64, pointer; // `none` is null, for a function without a result
} Routines;

// A function's result, then its parameters up to the first null.
typedef struct {
  MlirType result, parameters[4];
} Prototype;

// Where a branch goes, with the block's arguments up to the first null.
typedef struct {
  MlirBlock block;
  MlirValue arguments[2];
} Edge;

// The values of LLVM's predicates.
typedef enum { Equal = 0, NotEqual = 1, UnsignedLess = 6 } Predicate;

Routines routinesOf(MlirOperation module);

// A func.func without a body, for calls that are made before the conversion to LLVM.
void declareEarly(const Routines *r, const char *name, Prototype prototype, bool barePointers);

// Makes room for a definition. False, with an error, if the model itself defines the name.
bool dropDeclaration(const Routines *r, const char *name);

void declareRoutine(const Routines *r, const char *name, Prototype prototype);

// These move `at` into the new op. A global with a null value takes what its region returns, or if
// it is external, is only declared.
MlirOperation beginRoutine(Routines *r, const char *name, MlirLLVMLinkage linkage,
                           Prototype prototype);
MlirOperation beginGlobal(Routines *r, const char *name, MlirLLVMLinkage linkage, MlirType type,
                          MlirAttribute value);
void hideSymbol(MlirOperation definition);

// A block at the end of the current routine, with the prototype's parameters.
MlirBlock addBlock(const Routines *r, Prototype prototype);
MlirValue blockArgument(const Routines *r, int index);

MlirValue llvmInteger(const Routines *r, MlirType type, int64_t value);
MlirValue llvmZero(const Routines *r, MlirType type);
MlirValue llvmAddressOf(const Routines *r, const char *name);
MlirValue llvmConvert(const Routines *r, const char *op, MlirValue value, MlirType type);
MlirValue llvmBinary(const Routines *r, const char *op, MlirValue a, MlirValue b);
MlirValue llvmCompare(const Routines *r, Predicate predicate, MlirValue a, MlirValue b);
MlirValue llvmIsZero(const Routines *r, MlirValue value);
MlirValue llvmSelect(const Routines *r, MlirValue condition, MlirValue a, MlirValue b);
MlirValue llvmElement(const Routines *r, MlirValue array, MlirType element, MlirValue index);
MlirValue llvmLoad(const Routines *r, MlirValue address, MlirType type);
void llvmStore(const Routines *r, MlirValue address, MlirValue value);

// Null without a result.
MlirValue llvmCall(const Routines *r, const char *callee, MlirType result,
                   const MlirValue *arguments, int count);

void llvmJump(const Routines *r, Edge to);
void llvmBranch(const Routines *r, MlirValue condition, Edge ifTrue, Edge ifFalse);
void llvmReturn(const Routines *r, MlirValue valueOrNull);

#endif
