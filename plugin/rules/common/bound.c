#include "plugin/rules/common/bound.h"

#include "plugin/rules/common/affine.h"
#include <math.h>
#include <mlir-c/BuiltinTypes.h>

Bound boundOfClamp(const Clamp *clamp, Element element) {
  return (Bound){clamp->min, clamp->max, clamp->ignoreNan ? clamp->min : NAN, element, 0};
}

bool boundOf(Matcher *matcher, MlirOperation op, Bound *bound) {
  OpKind kind = opKind(op);
  if (!(opKindTraits(kind) & TraitBound))
    return false;
  Element element = elementOf(mlirShapedTypeGetElementType(opResultType(op)));
  if (kind == OpClamp) {
    Clamp clamp;
    if (!clampOf(op, &clamp))
      return false;
    *bound = boundOfClamp(&clamp, element);
    return true;
  }
  double limit = 0;
  int input = uniformValueOf(opOperand(op, 1), &limit) ? 0 : 1;
  Tensor data, constant;
  if ((input == 1 && !uniformValueOf(opOperand(op, 0), &limit)) || isnan(limit) ||
      element == ElementBool || element == ElementI64 || !tensorOf(opOperand(op, input), &data) ||
      !tensorOf(opOperand(op, 1 - input), &constant) ||
      !broadcastKeeps(&data.shape, &constant.shape, NoAxis))
    return false;
  if (input == 1 && limit == 0)
    needFpMode(matcher, element, FpRelaxed); // between two zeros the first operand wins
  double lowest = isFloat(element) ? -INFINITY : lowestValue(element);
  double highest = isFloat(element) ? INFINITY : highestValue(element);
  bool ignoresNan = isFloat(element) && opEnumIs(op, "nan_mode", "IGNORE");
  *bound = (Bound){kind == OpMaximum ? limit : lowest, kind == OpMaximum ? highest : limit,
                   ignoresNan ? limit : NAN, element, input};
  return true;
}

static double applyBound(Matcher *matcher, const Bound *bound, double value) {
  if (isnan(value))
    return bound->nan;
  if (value == 0 && ((bound->min == 0 && !signbit(bound->min) != !signbit(value)) ||
                     (bound->max == 0 && !signbit(bound->max) != !signbit(value))))
    needFpMode(matcher, bound->element, FpRelaxed);
  return applyClamp(&(Clamp){.min = bound->min, .max = bound->max}, value);
}

// Ranges that do not meet give one with equal ends.
Bound composeBounds(Matcher *matcher, const Bound *first, const Bound *second) {
  Bound both = {applyBound(matcher, second, first->min), applyBound(matcher, second, first->max),
                applyBound(matcher, second, first->nan), first->element, first->inputOperand};
  if (both.min == 0 && both.max == 0)
    needFpMode(matcher, both.element, FpRelaxed); // a clamp would let either zero through
  return both;
}

Clamp clampOfBound(Matcher *matcher, const Bound *bound) {
  if (!isnan(bound->nan) && bound->nan != bound->min)
    needFpMode(matcher, bound->element, FpFinite);
  return (Clamp){bound->min, bound->max, bound->nan == bound->min};
}
