#include "plugin/kernels/llvm/workspace.h"

#include "plugin/ir/tensor.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>
#include <string.h>

// An attempt at placing the buffers takes a step for each pair of them.
enum { MostAttempts = 200, SearchSteps = 50000000 };

// One op of the function's block. For an allocation, also the buffer.
typedef struct {
  MlirOperation op;
  int first, last; // its position, and that of the last op that may reach memory through it
  int64_t bytes, offset;
} Interval;

static int positionOf(const PointerMap *positions, MlirOperation op) {
  while (pointerMapGet(positions, op.ptr) < 0)
    op = parentOf(op);
  return pointerMapGet(positions, op.ptr);
}

// Any result may be a view of an operand or a pointer into it, so uses are followed to their end.
static Interval *findIntervals(Arena *arena, MlirBlock block, int *count) {
  OpList ops = {0};
  for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(op);
       op = mlirOperationGetNextInBlock(op))
    LIST_PUSH(arena, ops, op);
  Interval *intervals = ARENA_NEW(arena, Interval, ops.count);
  PointerMap positions = {0};
  for (int i = ops.count - 1; i >= 0; i--) {
    Interval *interval = &intervals[i];
    *interval = (Interval){.op = ops.items[i], .first = i, .last = i};
    pointerMapSet(arena, &positions, interval->op.ptr, i);
    for (intptr_t k = 0; k < mlirOperationGetNumResults(interval->op); k++)
      FOR_EACH_USE(use, mlirOperationGetResult(interval->op, k))
    interval->last = (int)larger(
        interval->last, intervals[positionOf(&positions, mlirOpOperandGetOwner(use))].last);
  }
  *count = ops.count;
  return intervals;
}

// Zero unless the op allocates a dense buffer of known size.
static int64_t allocatedBytes(MlirOperation op) {
  if (!opIs(op, "memref.alloc") || mlirOperationGetNumOperands(op) > 0)
    return 0;
  MlirType type = opResultType(op);
  if (!mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) ||
      !mlirAttributeIsNull(mlirMemRefTypeGetMemorySpace(type)))
    return 0;
  int64_t bytes = elementBytes(elementOf(mlirShapedTypeGetElementType(type)));
  for (intptr_t axis = 0; axis < mlirShapedTypeGetRank(type); axis++)
    bytes *= mlirShapedTypeGetDimSize(type, axis);
  return roundUp(bytes, CacheLineBytes);
}

static int byDecreasingSize(const void *a, const void *b) {
  const Interval *x = a, *y = b;
  if (x->bytes != y->bytes)
    return x->bytes < y->bytes ? 1 : -1;
  return x->first - y->first;
}

// Gives each buffer in turn the lowest offset that is free while it lives. Returns the size.
static int64_t placeInOrder(Interval *buffers, int count, const Interval **byOffset) {
  int64_t size = 0;
  for (int i = 0; i < count; i++) {
    Interval *buffer = &buffers[i];
    buffer->offset = 0;
    for (int k = 0; k < i && byOffset[k]->offset < buffer->offset + buffer->bytes; k++)
      if (byOffset[k]->first <= buffer->last && buffer->first <= byOffset[k]->last)
        buffer->offset = larger(buffer->offset, byOffset[k]->offset + byOffset[k]->bytes);
    int slot = i;
    for (; slot > 0 && byOffset[slot - 1]->offset > buffer->offset; slot--)
      byOffset[slot] = byOffset[slot - 1];
    byOffset[slot] = buffer;
    size = larger(size, buffer->offset + buffer->bytes);
  }
  return size;
}

// Largest first is a good order. While it leaves holes, a buffer that reaches the top goes first.
static int64_t placeBuffers(Arena *arena, Interval *buffers, int count, int64_t lowerBound) {
  const Interval **byOffset = ARENA_NEW(arena, const Interval *, count);
  Interval *order = ARENA_NEW(arena, Interval, count);
  memcpy(order, buffers, count * sizeof *order);
  qsort(order, count, sizeof *order, byDecreasingSize);
  int64_t smallest = INT64_MAX, attempts = 1 + smaller(MostAttempts, SearchSteps / count / count);
  for (; attempts > 0 && smallest > lowerBound; attempts--) {
    int64_t size = placeInOrder(order, count, byOffset);
    if (size < smallest)
      memcpy(buffers, order, count * sizeof *order);
    smallest = smaller(smallest, size);
    int top = count - 1;
    while (order[top].offset + order[top].bytes < size)
      top--;
    Interval promoted = order[top];
    memmove(order + 1, order, top * sizeof *order);
    order[0] = promoted;
  }
  return smallest;
}

static int64_t peakLive(Arena *arena, const Interval *buffers, int count, int positions,
                        bool withScratch) {
  int64_t *change = ARENA_NEW(arena, int64_t, positions + 1), live = 0, peak = 0;
  for (int i = 0; i < count; i++) {
    if (withScratch || !hasAttribute(buffers[i].op, SCRATCH_ATTRIBUTE)) {
      change[buffers[i].first] += buffers[i].bytes;
      change[buffers[i].last + 1] -= buffers[i].bytes;
    }
  }
  for (int i = 0; i < positions; i++) {
    live += change[i];
    peak = larger(peak, live);
  }
  return peak;
}

static void carve(MlirBlock block, int64_t size, const Interval *buffers, int count) {
  Builder at = builderBefore(mlirBlockGetFirstOperation(block));
  MlirType bytes = mlirMemRefTypeContiguousGet(mlirIntegerTypeGet(at.context, 8), 1, &size,
                                               mlirAttributeGetNull());
  Attribute attributes[] = {
      {"operandSegmentSizes", mlirDenseI32ArrayGet(at.context, 2, (int32_t[]){0, 0})},
      {WORKSPACE_ATTRIBUTE, mlirUnitAttrGet(at.context)}};
  MlirValue workspace = opResult(buildOp(&at, "memref.alloca", bytes, NULL, 0, attributes, 2));
  for (int i = 0; i < count; i++) {
    MlirValue buffer = opResult(buffers[i].op);
    at = builderBefore(buffers[i].op);
    MlirValue operands[] = {workspace, indexConstant(&at, buffers[i].offset)};
    MlirOperation view =
        buildOp(&at, "memref.view", mlirValueGetType(buffer), operands, 2, NULL, 0);
    mlirValueReplaceAllUsesOfWith(buffer, opResult(view));
    mlirOperationDestroy(buffers[i].op);
  }
}

MemoryUse planWorkspace(Arena *arena, MlirOperation function) {
  MlirBlock block = bodyOf(function);
  if (mlirBlockIsNull(block) || !mlirBlockIsNull(mlirBlockGetNextInRegion(block)))
    return (MemoryUse){0};
  int positions = 0, count = 0;
  Interval *buffers = findIntervals(arena, block, &positions);
  for (int i = 0; i < positions; i++) {
    buffers[i].bytes = allocatedBytes(buffers[i].op);
    bool returned = buffers[i].last == positions - 1;
    if (buffers[i].bytes > 0 && !returned)
      buffers[count++] = buffers[i];
  }
  MemoryUse use = {.peakLiveBytes = peakLive(arena, buffers, count, positions, false)};
  if (count > 0) {
    use.workspaceBytes =
        placeBuffers(arena, buffers, count, peakLive(arena, buffers, count, positions, true));
    carve(block, use.workspaceBytes, buffers, count);
  }
  return use;
}
