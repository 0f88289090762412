#include "plugin/rules/common/conversion.h"

#include "plugin/rules/common/affine.h"
#include <math.h>

// How far from a whole number the rounding of a scale and an offset in f32 may leave their ratio.
static const double wholeEnough = 1e-4;

static bool isMove(MlirOperation op) {
  return isLayoutOp(op) || opKind(op) == OpSlice || opKind(op) == OpPad ||
         opKind(op) == OpMaxPool2d;
}

// The operand that leads on, or -1. Sets the other one's values.
static int findInput(Arena *arena, MlirOperation op, Channels *constant) {
  OpKind kind = opKind(op);
  if (!isArithmetic(kind))
    return isMove(op) || kind == OpClamp || kind == OpRoundEven ||
                   (kind == OpCast && !opFlag(op, "input_unsigned"))
               ? 0
               : -1;
  for (int input = 0; input < (kind == OpAdd || kind == OpMul ? 2 : 1); input++)
    if (haveSameType(opOperand(op, input), opResult(op)) &&
        channelsOf(arena, opOperand(op, 1 - input), constant))
      return input;
  return -1;
}

static Element elementOfValue(MlirValue value) { return sketchTensor(value).element; }

static bool isBounded(const Conversion *c) { return c->low > -INFINITY || c->high < INFINITY; }

static bool applyArithmetic(Arena *arena, OpKind kind, const Channels *constant, Conversion *c) {
  bool scales = kind == OpMul || kind == OpDivf;
  double number = channelAt(constant, 0);
  if ((c->rounded || isBounded(c)) && (constant->count > 1 || (scales && !(number > 0))))
    return false;
  if (isBounded(c)) {
    Channels bounds = {0, 2, (double[]){c->low, c->high}};
    combineChannels(arena, kind, &bounds, constant);
    c->low = channelAt(&bounds, 0);
    c->high = channelAt(&bounds, 1);
  }
  if (c->rounded) {
    c->zero += kind == OpAdd ? number : -number;
    return !scales && number == floor(number);
  }
  return combineChannels(arena, kind, &c->offset, constant) &&
         (!scales || combineChannels(arena, kind, &c->scale, constant));
}

static bool isByte(double value) {
  return fabs(value - nearbyint(value)) <= wholeEnough && fitsElement(ElementI8, nearbyint(value));
}

static bool applyMove(MlirOperation op, double *fill, Conversion *c) {
  if (opKind(op) != OpPad && opKind(op) != OpMaxPool2d)
    return moveChannels(op, &c->scale) && moveChannels(op, &c->offset);
  if (c->element != ElementI8 || c->scale.count > 1 || c->offset.count > 1 ||
      !(channelAt(&c->scale, 0) > 0))
    return false;
  if (opKind(op) == OpMaxPool2d)
    return true;
  c->pads = true;
  if (c->rounded || isBounded(c) || !uniformValueOf(opOperand(op, 2), fill))
    return false;
  *fill = (*fill - channelAt(&c->offset, 0)) / channelAt(&c->scale, 0);
  return isByte(*fill);
}

static bool apply(Arena *arena, int index, const Channels *constant, Conversion *c) {
  MlirOperation op = c->ops[index];
  OpKind kind = opKind(op);
  bool integers = elementOfValue(opResult(op)) == ElementI32;
  Clamp clamp;
  if (isMove(op))
    return applyMove(op, &c->fills[index], c);
  // Small operands keep integers from wrapping around.
  if (isArithmetic(kind))
    return (!integers ||
            (kind != OpMul && constant->count == 1 && fabs(channelAt(constant, 0)) < 0x1p16)) &&
           applyArithmetic(arena, kind, constant, c);
  if (kind == OpClamp) {
    if (!clampOf(op, &clamp) ||
        (c->rounded && (clamp.min != floor(clamp.min) || clamp.max != floor(clamp.max))))
      return false;
    c->low = applyClamp(&clamp, c->low);
    c->high = applyClamp(&clamp, c->high);
  } else if (kind == OpRoundEven || (integers && elementOfValue(opOperand(op, 0)) == ElementF32)) {
    c->rounded = true;
    c->low = nearbyint(c->low);
    c->high = nearbyint(c->high);
  }
  return true;
}

// Goes back to bytes. Failing that, to the first i32 that only moves before it becomes a float.
static bool findOps(Arena *arena, MlirValue value, Conversion *c, Channels *constants) {
  bool shared = false, onlyMoved = false;
  for (int count = 0; count < MostConversionOps; count++) {
    Element element = elementOfValue(value);
    if (element == ElementI8 || onlyMoved) {
      c->source = value;
      c->element = element;
      c->count = count;
      c->shared = shared;
    }
    MlirOperation op = definingOp(value);
    int input = element == ElementF32 || element == ElementI32
                    ? findInput(arena, op, &constants[count])
                    : -1;
    if (input < 0)
      break;
    shared |= !hasOneUse(value);
    c->ops[count] = op;
    value = opOperand(op, input);
    onlyMoved = elementOfValue(value) == ElementI32 &&
                (element == ElementF32 || (onlyMoved && isLayoutOp(op)));
  }
  return c->count > 0;
}

bool conversionTo(Arena *arena, MlirValue value, Conversion *c) {
  Channels constants[MostConversionOps];
  *c = (Conversion){.low = -INFINITY, .high = INFINITY};
  if (!findOps(arena, value, c, constants))
    return false;
  for (int i = 0; i < c->count / 2; i++) {
    MlirOperation op = c->ops[i];
    c->ops[i] = c->ops[c->count - 1 - i];
    c->ops[c->count - 1 - i] = op;
  }
  c->scale = uniformChannels(arena, 1);
  c->offset = uniformChannels(arena, 0);
  for (int i = 0; i < c->count; i++)
    if (!apply(arena, i, &constants[c->count - 1 - i], c))
      return false;
  return c->scale.count == 1 || c->offset.count == 1 || c->scale.axis == c->offset.axis;
}

int axisInSource(const Conversion *c, int axis) {
  for (int i = c->count - 1; i >= 0 && axis != NoAxis; i--)
    if (isMove(c->ops[i]))
      axis = isLayoutOp(c->ops[i]) ? axisInInput(c->ops[i], axis) : NoAxis;
  return axis;
}

bool zeroPointOf(const Conversion *c, int64_t *zero) {
  for (int64_t i = 0; i < larger(c->scale.count, c->offset.count); i++) {
    double own = -channelAt(&c->offset, i) / channelAt(&c->scale, i);
    if (!isByte(own) || (i > 0 && llrint(own) != *zero))
      return false;
    *zero = llrint(own);
  }
  return c->element == ElementI8;
}

MlirValue buildMoves(Rewriter *rewriter, const Conversion *c, MlirValue bytes) {
  for (int i = 0; i < c->count; i++) {
    MlirOperation op = c->ops[i];
    if (!isMove(op))
      continue;
    Tensor result = retyped(rewriter, sketchTensor(opResult(op)), ElementI8);
    bool pads = opKind(op) == OpPad;
    MlirValue operands[3] = {bytes};
    if (pads) {
      operands[1] = opOperand(op, 1);
      operands[2] = createScalar(rewriter, ElementI8, nearbyint(c->fills[i]));
    }
    bytes = createCopy(rewriter, op, typeOfTensor(&result), operands, pads ? 3 : 1);
  }
  return bytes;
}
