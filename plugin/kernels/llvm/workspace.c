#include "plugin/kernels/llvm/workspace.h"

#include "plugin/ir/tensor.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/hoist.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>
#include <string.h>

// An attempt at placing the buffers takes a step for each pair of them.
enum { MostAttempts = 200, SearchSteps = 50000000 };

// One op of the function's block. For an allocation, also the buffer.
typedef struct {
  MlirOperation op;
  int first, last;       // its position, and that of the last op that may reach memory through it
  int64_t bytes, offset; // of a buffer of variable size: a guess, and the number of its slot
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

// Of the axes of known size. Zero unless the op allocates a dense buffer.
static int64_t knownBytes(MlirOperation op) {
  if (!opIs(op, "memref.alloc"))
    return 0;
  MlirType type = opResultType(op);
  if (!mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) ||
      !mlirAttributeIsNull(mlirMemRefTypeGetMemorySpace(type)))
    return 0;
  int64_t bytes = elementBytes(elementOf(mlirShapedTypeGetElementType(type)));
  for (intptr_t axis = 0; axis < mlirShapedTypeGetRank(type); axis++)
    bytes *= mlirShapedTypeIsDynamicDim(type, axis) ? 1 : mlirShapedTypeGetDimSize(type, axis);
  return bytes;
}

// Also zero if its size is only known later than the function's start.
static int64_t allocatedBytes(const EarlySizes *sizes, MlirOperation op) {
  double bytes = (double)knownBytes(op), guess = 0;
  for (int i = 0; bytes > 0 && i < opOperandCount(op); i++)
    bytes *= guessOf(sizes, opOperand(op, i), &guess) ? fmax(guess, 1) : 0;
  return roundUp((int64_t)fmin(bytes, 0x1p60), CacheLineBytes);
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

// Buffers of variable size that are never live together share a slot. Gives the number of slots.
static int assignSlots(Arena *arena, Interval *buffers, int count) {
  qsort(buffers, count, sizeof *buffers, byDecreasingSize);
  int *blockedFor = ARENA_NEW(arena, int, count + 1), slots = 0;
  for (int i = 0; i < count; i++) {
    for (int k = 0; k < i; k++)
      if (buffers[k].first <= buffers[i].last && buffers[i].first <= buffers[k].last)
        blockedFor[buffers[k].offset] = i + 1;
    for (buffers[i].offset = 0; blockedFor[buffers[i].offset] == i + 1;)
      buffers[i].offset++;
    slots = (int)larger(slots, buffers[i].offset + 1);
  }
  return slots;
}

static MlirValue onIndices(const Builder *at, const char *name, MlirValue a, MlirValue b) {
  return opResult(buildOp(at, name, mlirValueGetType(a), (MlirValue[]){a, b}, 2, NULL, 0));
}

// Each slot is as large as its largest buffer. Gives the end of them all, and then their starts.
static MlirValue *placeSlots(Arena *arena, const Builder *at, Interval *buffers, int count,
                             int64_t first) {
  int slots = assignSlots(arena, buffers, count);
  MlirValue *starts = ARENA_NEW(arena, MlirValue, slots + 1);
  for (int i = 0; i <= slots; i++)
    starts[i] = indexConstant(at, i == 0 ? first : 0);
  for (int i = 0; i < count; i++) {
    MlirValue bytes = indexConstant(at, knownBytes(buffers[i].op)),
              *end = &starts[buffers[i].offset + 1];
    for (int k = 0; k < opOperandCount(buffers[i].op); k++)
      bytes = onIndices(at, "arith.muli", bytes, opOperand(buffers[i].op, k));
    *end = onIndices(at, "arith.maxsi", *end, bytes);
  }
  for (int i = 1; i <= slots; i++) {
    MlirValue end = onIndices(at, "arith.addi", starts[i - 1], starts[i]);
    end = onIndices(at, "arith.addi", end, indexConstant(at, CacheLineBytes - 1));
    starts[i] = onIndices(at, "arith.andi", end, indexConstant(at, -CacheLineBytes));
  }
  MlirValue total = starts[slots];
  memmove(starts + 1, starts, slots * sizeof *starts);
  starts[0] = total;
  return starts;
}

// Canonicalization would drop the mark from a dynamic one whose size is a constant.
static MlirValue placeholder(const Builder *at, MlirValue bytes, int64_t knownSize) {
  bool grows = knownSize == DynamicSize;
  MlirType type = memrefType(&(Shape){1, {knownSize}}, mlirIntegerTypeGet(at->context, 8));
  Attribute attributes[] = {
      {"operandSegmentSizes", mlirDenseI32ArrayGet(at->context, 2, (int32_t[]){grows, 0})},
      {WORKSPACE_ATTRIBUTE, mlirUnitAttrGet(at->context)}};
  return opResult(buildOp(at, "memref.alloca", type, &bytes, grows, attributes, 2));
}

static void carve(Arena *arena, MlirOperation allocation, MlirValue workspace, MlirValue offset) {
  int count = 2 + opOperandCount(allocation);
  MlirValue *operands = ARENA_NEW(arena, MlirValue, count);
  operands[0] = workspace;
  operands[1] = offset;
  for (int i = 2; i < count; i++)
    operands[i] = opOperand(allocation, i - 2);
  Builder at = builderBefore(allocation);
  MlirOperation view =
      buildOp(&at, "memref.view", opResultType(allocation), operands, count, NULL, 0);
  mlirValueReplaceAllUsesOfWith(opResult(allocation), opResult(view));
  mlirOperationDestroy(allocation);
}

MemoryUse planWorkspace(Arena *arena, MlirOperation function) {
  MlirBlock block = bodyOf(function);
  if (mlirBlockIsNull(block) || !mlirBlockIsNull(mlirBlockGetNextInRegion(block)))
    return (MemoryUse){0};
  EarlySizes sizes = hoistAllocations(arena, function);
  int positions = 0, count = 0, variableCount = 0;
  Interval *buffers = findIntervals(arena, block, &positions);
  Interval *variable = ARENA_NEW(arena, Interval, positions);
  for (int i = 0; i < positions; i++) {
    buffers[i].bytes = allocatedBytes(&sizes, buffers[i].op);
    bool returned = buffers[i].last == positions - 1;
    if (buffers[i].bytes > 0 && !returned)
      *(opOperandCount(buffers[i].op) > 0 ? &variable[variableCount++] : &buffers[count++]) =
          buffers[i];
  }
  MemoryUse use = {.peakLiveBytes = peakLive(arena, buffers, count, positions, false),
                   .grows = variableCount > 0};
  if (count + variableCount == 0)
    return use;
  if (count > 0)
    use.workspaceBytes =
        placeBuffers(arena, buffers, count, peakLive(arena, buffers, count, positions, true));
  Builder at = builderBefore(sizes.end);
  MlirValue *slots =
      placeSlots(arena, &at, variable, variableCount, WorkspaceHeaderBytes + use.workspaceBytes);
  MlirValue workspace = placeholder(
      &at, slots[0], use.grows ? DynamicSize : WorkspaceHeaderBytes + use.workspaceBytes);
  for (int i = 0; i < count; i++) {
    at = builderBefore(buffers[i].op);
    carve(arena, buffers[i].op, workspace,
          indexConstant(&at, WorkspaceHeaderBytes + buffers[i].offset));
  }
  for (int i = 0; i < variableCount; i++)
    carve(arena, variable[i].op, workspace, slots[1 + variable[i].offset]);
  return use;
}
