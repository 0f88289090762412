#include "plugin/kernels/emit/cells.h"

#include "plugin/ir/function.h"
#include "plugin/ir/tensor.h"
#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/read/read.h"
#include <mlir-c/BuiltinAttributes.h>

enum { BoundOperands = 3 }; // the operands of a loop before those that it carries

static MlirValue access(const Builder *at, MlirType type, const MlirValue *operands, int count,
                        bool fleeting) {
  Attribute mark = {CELL_ATTRIBUTE, mlirBoolAttrGet(at->context, fleeting)};
  return opResult(
      buildOp(at, "builtin.unrealized_conversion_cast", type, operands, count, &mark, 1));
}

MlirValue readFromCell(const Builder *at, MlirValue cell, MlirType tensor, bool fleeting) {
  return access(at, tensor, &cell, 1, fleeting);
}

MlirValue writeToCell(const Builder *at, MlirValue tensor, MlirValue cell) {
  return access(at, mlirValueGetType(tensor), (MlirValue[]){tensor, cell}, 2, false);
}

static bool takesWhole(MlirOperation op) {
  return opKind(op) != OpUnknown || opIs(op, "tensor.reshape") || opIs(op, "scf.yield");
}

// Stock lowering changes parts of a tensor in place. A cell that such ops touch would be copied for
// each step, unless the only change is one that the kernels make in place too.
static bool suitsCell(const Shapes *shapes, MlirValue argument, MlirValue yielded) {
  MlirOperation last = definingOp(yielded),
                end = mlirBlockGetTerminator(mlirBlockArgumentGetOwner(argument));
  if (!hasKernelType(shapes, argument))
    return false;
  if (opIs(last, "tensor.insert_slice"))
    return hasOneUse(argument) && hasOneUse(yielded) &&
           mlirValueEqual(opOperand(last, 1), argument) && boxOf(shapes, last, &(Box){0}) &&
           hasKernelType(shapes, opOperand(last, 0)) && inSameBlock(last, end);
  FOR_EACH_USE(use, argument) {
    if (!takesWhole(mlirOpOperandGetOwner(use)) || !inSameBlock(mlirOpOperandGetOwner(use), end))
      return false;
  }
  return mlirOperationIsNull(last) || takesWhole(last);
}

static MlirValue withDims(Shapes *shapes, MlirValue tensor, const Dims *dims) {
  setDims(shapes, tensor, dims);
  return tensor;
}

static void moveToCell(Shapes *shapes, MlirOperation loop, int number) {
  MlirBlock body = bodyOf(loop);
  MlirValue argument = mlirBlockGetArgument(body, 1 + number);
  MlirType type = mlirValueGetType(argument);
  Tensor tensor;
  tensorOf(argument, &tensor);
  Buffer buffer = {BufferOwned, .element = tensor.element};
  dimsOf(shapes, argument, &buffer.shape);
  const Dims *dims = &buffer.shape;

  Builder at = builderBefore(loop);
  MlirValue cell = allocate(shapes, &at, &buffer);
  withDims(shapes, writeToCell(&at, opOperand(loop, BoundOperands + number), cell), dims);
  at = builderBefore(mlirBlockGetFirstOperation(body));
  mlirValueReplaceAllUsesOfWith(argument,
                                withDims(shapes, readFromCell(&at, cell, type, true), dims));
  at = builderBefore(mlirBlockGetTerminator(body));
  withDims(shapes, writeToCell(&at, opOperand(at.before, number), cell), dims);
  at = builderBefore(mlirOperationGetNextInBlock(loop));
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(loop, number),
                                withDims(shapes, readFromCell(&at, cell, type, true), dims));
}

// An op cannot lose results, so a new loop takes over the body.
static void dropMoved(Shapes *shapes, MlirOperation loop, const bool *moved) {
  int count = opOperandCount(loop) - BoundOperands, kept = 0;
  MlirOperation end = mlirBlockGetTerminator(bodyOf(loop));
  MlirValue *yielded = ARENA_NEW(shapes->algebra.arena, MlirValue, count);
  MlirOperationState state =
      mlirOperationStateGet(stringRef("scf.for"), mlirOperationGetLocation(loop));
  for (int i = -BoundOperands; i < count; i++) {
    MlirValue operand = opOperand(loop, BoundOperands + i);
    MlirType type = mlirValueGetType(operand);
    if (i < 0 || !moved[i])
      mlirOperationStateAddOperands(&state, 1, &operand);
    if (i >= 0 && !moved[i]) {
      mlirOperationStateAddResults(&state, 1, &type);
      yielded[kept++] = opOperand(end, i);
    }
  }
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(loop); i++)
    mlirOperationStateAddAttributes(&state, 1,
                                    (MlirNamedAttribute[]){mlirOperationGetAttribute(loop, i)});
  mlirOperationSetOperands(end, kept, yielded);
  MlirRegion region = mlirRegionCreate();
  mlirRegionTakeBody(region, mlirOperationGetRegion(loop, 0));
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation lighter = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(loop), loop, lighter);
  for (int i = count - 1; i >= 0; i--) {
    MlirValue old = mlirOperationGetResult(loop, i);
    if (moved[i]) {
      forgetValue(shapes, mlirBlockGetArgument(bodyOf(lighter), 1 + i));
      mlirBlockEraseArgument(bodyOf(lighter), 1 + i);
    } else {
      MlirValue result = mlirOperationGetResult(lighter, --kept);
      copyDims(shapes, old, result);
      mlirValueReplaceAllUsesOfWith(old, result);
    }
    forgetValue(shapes, old);
  }
  mlirOperationDestroy(loop);
}

void carryInCells(Shapes *shapes, MlirOperation loop) {
  int count = opOperandCount(loop) - BoundOperands;
  bool *moved = ARENA_NEW(shapes->algebra.arena, bool, count), any = false;
  MlirOperation end = mlirBlockGetTerminator(bodyOf(loop));
  for (int i = 0; i < count; i++)
    any |= moved[i] =
        suitsCell(shapes, mlirBlockGetArgument(bodyOf(loop), 1 + i), opOperand(end, i));
  for (int i = 0; i < count; i++)
    if (moved[i])
      moveToCell(shapes, loop, i);
  if (any)
    dropMoved(shapes, loop, moved);
}
