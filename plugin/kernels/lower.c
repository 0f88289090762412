#include "plugin/kernels/lower.h"

#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/cells.h"
#include "plugin/kernels/fuse/fuse.h"
#include "plugin/kernels/ir/print.h"
#include "plugin/kernels/nests/nests.h"
#include "plugin/kernels/read/read.h"
#include "plugin/kernels/schedule/print.h"
#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>

// Bufferization lets a value that was read share the variable's memory, where a later write changes
// it. It also takes a write for one to its operand, and may hand it an empty buffer instead.
static void copyIfVariable(MlirOperation op) {
  if (opIs(op, "tosa.variable_write") || opIs(op, "ml_program.global_store")) {
    Builder at = builderBefore(op);
    MlirValue written = mlirOperationGetOperand(op, 0);
    if (mlirTypeIsARankedTensor(mlirValueGetType(written)))
      mlirOperationSetOperand(op, 0, opResult(copyTensor(&at, written)));
  }
  if (!opIs(op, "tosa.variable_read") && !opIs(op, "ml_program.global_load"))
    return;
  MlirValue value = opResult(op);
  if (!mlirTypeIsARankedTensor(mlirValueGetType(value)))
    return;
  Builder at = builderBefore(mlirOperationGetNextInBlock(op));
  MlirOperation copy = copyTensor(&at, value);
  mlirValueReplaceAllUsesExcept(value, opResult(copy), 1, &copy);
}

static OpList opsIn(Arena *arena, const OpList *functions) {
  OpList all = {0};
  for (int i = 0; i < functions->count; i++) {
    OpList ops = collectOps(arena, functions->items[i], NULL);
    for (int k = 0; k < ops.count; k++)
      LIST_PUSH(arena, all, ops.items[k]);
  }
  return all;
}

static void eraseReplaced(Arena *arena, const Graph *graph, const OpList *ops) {
  OpList constants = {0};
  for (int i = 0; i < ops->count; i++)
    if (opKind(ops->items[i]) == OpConst || opKind(ops->items[i]) == OpConstShape)
      LIST_PUSH(arena, constants, ops->items[i]);
  for (int i = graph->ops.count - 1; i >= 0; i--)
    mlirOperationDestroy(graph->ops.items[i]);
  for (int i = 0; i < constants.count; i++)
    destroyIfUnused(constants.items[i]);
}

static void printSchedules(Arena *arena, const ScheduleList *schedules) {
  Printer printer = {.arena = arena};
  for (int i = 0; i < schedules->count; i++) {
    printKernel(&printer, schedules->items[i]->kernel);
    textFormat(&printer.text, "  schedule: ");
    printSchedule(&printer.text, schedules->items[i]);
    textFormat(&printer.text, "\n\n");
  }
  fputs(textString(&printer.text), stderr);
  textFree(&printer.text);
}

// Asking for a tensor's size would keep the tensor in memory. An assertion about sizes is checked
// with the other requirements.
static void dropSizeQuery(Shapes *shapes, MlirOperation op) {
  Size size;
  if (opIs(op, "cf.assert") && pointerMapGet(&shapes->exact, op.ptr) >= 0) {
    mlirOperationDestroy(op);
  } else if (opIs(op, "tensor.dim") && scalarOf(shapes, opResult(op), &size)) {
    Builder at = builderBefore(op);
    SizeWriter writer = sizeWriter(shapes, &at);
    MlirValue computed = writeIndex(&writer, size);
    setScalar(shapes, computed, size);
    mlirValueReplaceAllUsesOfWith(opResult(op), computed);
    forgetValue(shapes, opResult(op));
    mlirOperationDestroy(op);
  }
}

static bool prepare(Shapes *shapes, const OpList *functions) {
  Arena *arena = shapes->algebra.arena;
  OpList ops = opsIn(arena, functions);
  for (int i = 0; i < ops.count; i++)
    copyIfVariable(ops.items[i]);
  for (int i = 0; i < functions->count; i++)
    if (!inferSizes(shapes, functions->items[i]))
      return false;
  for (int i = 0; i < ops.count; i++) {
    if (opIs(ops.items[i], "scf.for"))
      carryInCells(shapes, ops.items[i]);
    else
      dropSizeQuery(shapes, ops.items[i]);
  }
  return true;
}

bool lowerFunctions(Shapes *shapes, const Settings *settings, const OpList *functions,
                    Deferrals *deferralsOrNull) {
  Arena *arena = shapes->algebra.arena;
  if (!prepare(shapes, functions))
    return false;
  OpList ops = opsIn(arena, functions);
  Constants constants = {.arena = arena};
  Graph graph = readGraph(&constants, shapes, &ops, !settings->strict);
  Sequence sequence = fuseNodes(&constants, settings->target->costs, &graph.nodes);
  ScheduleList schedules = scheduleKernels(settings, &sequence);
  if (settings->print)
    printSchedules(arena, &schedules);
  packConstants(&sequence, &schedules, deferralsOrNull);
  Storage storage = {arena, shapes, .values = &graph.values};
  for (int i = 0; i < schedules.count; i++)
    emitSchedule(&storage, settings, schedules.items[i]);
  for (int i = 0; i < sequence.exports.count; i++)
    exportBuffer(&storage, sequence.exports.items[i].buffer, sequence.exports.items[i].origin);
  eraseReplaced(arena, &graph, &ops);
  return !shapes->overflowed ||
         fail(mlirOperationGetLocation(functions->items[0]),
              "the variable sizes are related in too involved a way: pin some of them");
}
