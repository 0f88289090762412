#include "plugin/rules/common/channels.h"

#include "plugin/ir/softmax.h"
#include "plugin/rules/common/path.h"

enum { MostVisited = 32, MostChannels = 1 << 20 };

Channels uniformChannels(Arena *arena, double value) {
  Channels channels = {NoAxis, 1, ARENA_NEW(arena, double, 1)};
  channels.values[0] = value;
  return channels;
}

static void collapseIfUniform(Channels *channels) {
  for (int64_t i = 1; i < channels->count; i++)
    if (channels->values[i] != channels->values[0])
      return;
  *channels = (Channels){NoAxis, 1, channels->values};
}

static bool readConstant(Arena *arena, const Constant *constant, Channels *channels) {
  *channels = (Channels){NoAxis, constant->splat ? 1 : constant->count, NULL};
  for (int axis = 0; channels->count > 1 && axis < constant->tensor.shape.rank; axis++)
    if (constant->tensor.shape.sizes[axis] == constant->count)
      channels->axis = axis;
  if (channels->count > 1 && (channels->axis == NoAxis || channels->count > MostChannels))
    return false;
  channels->values = ARENA_NEW(arena, double, channels->count);
  for (int64_t i = 0; i < channels->count; i++)
    channels->values[i] = constantReal(constant, i);
  collapseIfUniform(channels);
  return true;
}

static double calculate(OpKind op, double a, double b) {
  if (op == OpAdd || op == OpSub)
    return op == OpAdd ? a + b : a - b;
  return op == OpMul ? a * b : a / b;
}

bool combineChannels(Arena *arena, OpKind op, Channels *a, const Channels *b) {
  if (a->count > 1 && b->count > 1 && (a->axis != b->axis || a->count != b->count))
    return false;
  Channels result = a->count > 1 ? *a : *b;
  result.values = ARENA_NEW(arena, double, result.count);
  for (int64_t i = 0; i < result.count; i++)
    result.values[i] = calculate(op, channelAt(a, i), channelAt(b, i));
  *a = result;
  collapseIfUniform(a);
  return true;
}

bool moveChannels(MlirOperation op, Channels *channels) {
  int64_t starts[MaxRank];
  Tensor result;
  if (channels->count == 1)
    return true;
  if (isLayoutOp(op)) {
    channels->axis = axisInResult(op, channels->axis);
    return channels->axis != NoAxis;
  }
  if (opKind(op) != OpSlice || !tensorOf(opResult(op), &result) ||
      shapeValues(opOperand(op, 1), starts, MaxRank) != result.shape.rank)
    return false;
  int64_t start = starts[channels->axis], count = result.shape.sizes[channels->axis];
  if (start < 0 || count < 1 || start > channels->count - count)
    return false;
  *channels = (Channels){channels->axis, count, channels->values + start};
  collapseIfUniform(channels);
  return true;
}

static bool fitsResult(const Tensor *result, Channels *channels) {
  for (int64_t i = 0; i < channels->count; i++) {
    if (!fitsElement(result->element, channels->values[i]))
      return false;
    if (isFloat(result->element))
      channels->values[i] = roundToElement(result->element, channels->values[i]);
  }
  return channels->count == 1 || (channels->axis < result->shape.rank &&
                                  result->shape.sizes[channels->axis] == channels->count);
}

// NOLINTNEXTLINE(misc-no-recursion): `budget` bounds the ops that it visits
static bool evaluate(Arena *arena, MlirValue value, int *budget, Channels *channels) {
  Constant constant;
  Tensor result, input;
  Channels other;
  value = beforeBroadcast(value);
  if (constantOf(value, &constant))
    return readConstant(arena, &constant, channels);
  MlirOperation op = definingOp(value);
  OpKind kind = opKind(op);
  bool moves = isLayoutOp(op) || kind == OpSlice;
  bool binary = isArithmetic(kind);
  if ((!moves && !binary && kind != OpCast && kind != OpTile) || --*budget < 0 ||
      !tensorOf(value, &result) || !tensorOf(opOperand(op, 0), &input) ||
      result.element <= ElementBool || !evaluate(arena, opOperand(op, 0), budget, channels))
    return false;
  if (!isFloat(result.element) && (isFloat(input.element) || kind == OpMul))
    return false;
  if (binary && (!evaluate(arena, opOperand(op, 1), budget, &other) ||
                 !combineChannels(arena, kind, channels, &other)))
    return false;
  return (!moves || moveChannels(op, channels)) && !opFlag(op, "input_unsigned") &&
         fitsResult(&result, channels);
}

bool channelsOf(Arena *arena, MlirValue value, Channels *channels) {
  int budget = MostVisited;
  return evaluate(arena, value, &budget, channels);
}
