#include "plugin/kernels/llvm/hoist.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

enum { MiddlingSize = 96 };

bool guessOf(const EarlySizes *sizes, MlirValue value, double *guess) {
  int position = pointerMapGet(&sizes->positions, value.ptr);
  if (position < 0 || position >= sizes->guesses.count)
    return false;
  *guess = sizes->guesses.items[position];
  return true;
}

static bool isPositiveConstant(MlirOperation op) {
  return opIs(op, "arith.constant") && opInteger(op, "value") > 0;
}

// A division may only move if it cannot trap.
static bool dividesSafely(MlirOperation op) {
  static const char *const divisions[] = {"arith.divui", "arith.divsi", "arith.floordivsi",
                                          "arith.ceildivsi"};
  MlirOperation divisor = opProducer(op, 1);
  return isOneOf(op, divisions, COUNT_OF(divisions)) &&
         (isPositiveConstant(divisor) ||
          (opIs(divisor, "arith.maxsi") && isPositiveConstant(opProducer(divisor, 1))));
}

static bool guessBinary(MlirOperation op, double a, double b, double *guess) {
  if (opIs(op, "arith.addi") || opIs(op, "arith.subi"))
    *guess = opIs(op, "arith.addi") ? a + b : a - b;
  else if (opIs(op, "arith.minsi") || opIs(op, "arith.maxsi") || opIs(op, "arith.maxui"))
    *guess = opIs(op, "arith.minsi") ? fmin(a, b) : fmax(a, b);
  else if (opIs(op, "arith.muli"))
    *guess = a * b;
  else if (dividesSafely(op))
    *guess = floor(a / b);
  else
    return false;
  return true;
}

static bool guessResult(const EarlySizes *sizes, MlirOperation op, MlirBlock entry, double *guess) {
  if (mlirOperationGetNumResults(op) != 1 ||
      !(mlirTypeIsAIndex(opResultType(op)) ||
        mlirTypeEqual(opResultType(op), mlirIntegerTypeGet(mlirOperationGetContext(op), 64))))
    return false;
  double a = 0, b = 0;
  if (opIs(op, "arith.constant")) {
    *guess = (double)opInteger(op, "value");
    return true;
  }
  if (opIs(op, "memref.dim")) {
    MlirValue memref = opOperand(op, 0);
    *guess = MiddlingSize;
    return mlirValueIsABlockArgument(memref) && guessOf(sizes, opOperand(op, 1), &a) &&
           mlirBlockEqual(mlirBlockArgumentGetOwner(memref), entry);
  }
  if (opIs(op, "arith.index_cast"))
    return guessOf(sizes, opOperand(op, 0), guess);
  return opOperandCount(op) == 2 && guessOf(sizes, opOperand(op, 0), &a) &&
         guessOf(sizes, opOperand(op, 1), &b) && guessBinary(op, a, b, guess);
}

// The op of the function's block that holds this one, if only plain control flow lies between.
static MlirOperation outermost(MlirOperation op, MlirOperation function) {
  static const char *const plain[] = {"scf.for", "scf.if", "scf.while"};
  while (!mlirOperationEqual(parentOf(op), function)) {
    op = parentOf(op);
    if (!isOneOf(op, plain, COUNT_OF(plain)))
      return (MlirOperation){NULL};
  }
  return op;
}

// Any result but a load's may be a view of an operand, or a pointer into it.
static bool leavesBlock(Arena *arena, MlirOperation allocation) {
  ValueList pending = {0};
  PointerMap seen = {0};
  LIST_PUSH(arena, pending, opResult(allocation));
  while (pending.count > 0) {
    MlirValue value = pending.items[--pending.count];
    FOR_EACH_USE(use, value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (mlirOperationEqual(user, mlirBlockGetTerminator(mlirOperationGetBlock(user))))
        return true;
      if (opIs(user, "memref.load") || pointerMapGet(&seen, user.ptr) >= 0)
        continue;
      pointerMapSet(arena, &seen, user.ptr, 0);
      for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
        LIST_PUSH(arena, pending, mlirOperationGetResult(user, i));
    }
  }
  return false;
}

static bool hasEarlySizes(const EarlySizes *sizes, MlirOperation allocation) {
  for (int i = 0; i < opOperandCount(allocation); i++)
    if (!guessOf(sizes, opOperand(allocation, i), &(double){0}))
      return false;
  return true;
}

EarlySizes hoistAllocations(Arena *arena, MlirOperation function) {
  EarlySizes sizes = {.end = mlirBlockGetFirstOperation(bodyOf(function))};
  OpList ops = collectOps(arena, function, NULL);
  for (int i = 0; i + 1 < ops.count; i++) {
    MlirOperation op = ops.items[i], holder = outermost(op, function);
    double guess = 0;
    if (mlirOperationIsNull(holder))
      continue;
    if (guessResult(&sizes, op, bodyOf(function), &guess)) {
      pointerMapSet(arena, &sizes.positions, opResult(op).ptr, sizes.guesses.count);
      LIST_PUSH(arena, sizes.guesses, guess);
      if (mlirOperationEqual(op, sizes.end))
        sizes.end = mlirOperationGetNextInBlock(op);
      else
        mlirOperationMoveBefore(op, sizes.end);
    } else if (opIs(op, "memref.alloc") && !mlirOperationEqual(op, holder) &&
               hasEarlySizes(&sizes, op) && !leavesBlock(arena, op)) {
      mlirOperationMoveBefore(op, holder);
      if (mlirOperationEqual(holder, sizes.end))
        sizes.end = op;
    }
  }
  return sizes;
}
