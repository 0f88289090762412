#include "plugin/kernels/emit/elementwise.h"

#include "plugin/ir/clamp.h"
#include "plugin/kernels/emit/approximate.h"
#include "plugin/kernels/emit/rescale.h"
#include <math.h>

typedef MlirValue (*Emit)(Emitter *e, const Node *node, const MlirValue *x);

typedef enum { Reals = 1, Integers = 2, Bools = 4, Numbers = 3, Any = 7 } Domain;

// One of the last three fields says how the op is emitted.
typedef struct {
  const char *name;
  int arity;
  Domain domain; // of the last such operand
  const char *direct;
  MlirValue (*function)(Emitter *e, MlirValue x);
  Emit emit;
} Elementwise;

static MlirValue emitAdd(Emitter *e, const Node *node, const MlirValue *x) {
  return (opIs(node->op, "tosa.add") ? add : subtract)(e, x[0], x[1]);
}

static MlirValue emitMul(Emitter *e, const Node *node, const MlirValue *x) {
  Element result = node->tensor.element;
  if (isFloat(result))
    return multiply(e, x[0], x[1]);
  int64_t shift = (int64_t)scalarInput(node, 2);
  Element wide = shift > 0 ? ElementI64 : result;
  MlirValue left = resizeInteger(e, x[0], wide);
  MlirValue product = multiply(e, left, resizeInteger(e, x[1], wide));
  if (shift <= 0)
    return product;
  product = withInteger(e, "arith.addi", product, INT64_C(1) << ((shift - 1) & 63));
  return resizeInteger(e, withInteger(e, "arith.shrsi", product, shift), result);
}

static MlirValue emitExtremum(Emitter *e, const Node *node, const MlirValue *x) {
  return extremum(e, opIs(node->op, "tosa.maximum"), opEnumIs(node->op, "nan_mode", "IGNORE"), x[0],
                  x[1]);
}

static MlirValue emitClamp(Emitter *e, const Node *node, const MlirValue *x) {
  Clamp clamp;
  clampOf(node->op, &clamp);
  return clampTo(e, x[0], clamp.min, clamp.max, clamp.ignoreNan);
}

static MlirValue emitAbs(Emitter *e, const Node *node, const MlirValue *x) {
  return unary(e, isFloat(node->tensor.element) ? "math.absf" : "math.absi", x[0]);
}

static MlirValue emitNegate(Emitter *e, const Node *node, const MlirValue *x) {
  Element element = node->tensor.element;
  if (isFloat(element))
    return unary(e, "arith.negf", x[0]);
  MlirValue wide = resizeInteger(e, x[0], element == ElementI32 ? ElementI64 : ElementI32);
  MlirValue offset = splatLike(e, wide, scalarInput(node, 1) + scalarInput(node, 2));
  return saturate(e, subtract(e, offset, wide), element, false);
}

static MlirValue emitReciprocal(Emitter *e, MlirValue x) {
  return binary(e, "arith.divf", splatLike(e, x, 1), x);
}

static MlirValue emitRsqrt(Emitter *e, MlirValue x) {
  return emitReciprocal(e, unary(e, "math.sqrt", x));
}

static MlirValue emitNot(Emitter *e, MlirValue x) { return withInteger(e, "arith.xori", x, -1); }

// Variances and the tanh form of GELU are spelled with small constant powers.
static MlirValue emitPow(Emitter *e, const Node *node, const MlirValue *x) {
  double exponent = NAN;
  if (!e->settings->strict && isUniform(&node->inputs[1]->view))
    exponent = scalarInput(node, 1);
  if (exponent == 0.5) // pow(-infinity, 0.5) is infinity
    return unary(e, "math.sqrt",
                 choose(e, compareReals(e, RealEqual, x[0], splatLike(e, x[0], -INFINITY)),
                        splatLike(e, x[0], INFINITY), x[0]));
  if (exponent != 2 && exponent != 3)
    return binary(e, "math.powf", x[0], x[1]);
  MlirValue square = multiply(e, x[0], x[0]);
  return exponent == 2 ? square : multiply(e, square, x[0]);
}

static MlirValue emitArithmeticShift(Emitter *e, const Node *node, const MlirValue *x) {
  MlirValue result = binary(e, "arith.shrsi", x[0], x[1]);
  if (!opFlag(node->op, "round"))
    return result;
  MlirValue lastLost = binary(e, "arith.shrsi", x[0], withInteger(e, "arith.subi", x[1], 1));
  MlirValue rounded = add(e, result, withInteger(e, "arith.andi", lastLost, 1));
  return choose(e, compareInts(e, IntGreater, x[1], splatLike(e, x[1], 0)), rounded, result);
}

static MlirValue emitCompare(Emitter *e, const Node *node, const MlirValue *x) {
  bool real = isFloat(elementIn(x[0]));
  if (opIs(node->op, "tosa.equal"))
    return real ? compareReals(e, RealEqual, x[0], x[1]) : compareInts(e, IntEqual, x[0], x[1]);
  if (opIs(node->op, "tosa.greater"))
    return real ? compareReals(e, RealGreater, x[0], x[1]) : compareInts(e, IntGreater, x[0], x[1]);
  return real ? compareReals(e, RealAtLeast, x[0], x[1]) : compareInts(e, IntAtLeast, x[0], x[1]);
}

static MlirValue emitSelect(Emitter *e, const Node *node, const MlirValue *x) {
  (void)node;
  return choose(e, x[0], x[1], x[2]);
}

// The largest i32 is no float, so it is put in after the conversion.
static MlirValue roundToInteger(Emitter *e, MlirValue x, Element to) {
  double limit = ldexp(1, (8 * elementBytes(to)) - 1);
  MlirValue bounded = clampTo(e, x, -limit, to == ElementI32 ? limit - 128 : limit - 1, true);
  MlirValue result = convert(e, "arith.fptosi", unary(e, "math.roundeven", bounded), ElementI32);
  if (to != ElementI32)
    return resizeInteger(e, result, to);
  MlirValue over = compareReals(e, RealAtLeast, x, splatLike(e, x, limit));
  return choose(e, over, splatLike(e, result, limit - 1), result);
}

static MlirValue emitCast(Emitter *e, const Node *node, const MlirValue *x) {
  Element from = elementIn(x[0]), to = node->tensor.element;
  if (from == to)
    return x[0];
  if (to == ElementBool)
    return isFloat(from) ? compareReals(e, RealUnequal, x[0], splatLike(e, x[0], 0))
                         : compareInts(e, IntUnequal, x[0], splatLike(e, x[0], 0));
  if (from == ElementBool)
    return convert(e, isFloat(to) ? "arith.uitofp" : "arith.extui", x[0], to);
  if (isFloat(from))
    return roundToInteger(e, x[0], to);
  return isFloat(to) ? convert(e, "arith.sitofp", x[0], to) : resizeInteger(e, x[0], to);
}

static const Elementwise table[] = {
    {"tosa.add", 2, Numbers, .emit = emitAdd},
    {"tosa.sub", 2, Numbers, .emit = emitAdd},
    {"tosa.mul", 2, Numbers, .emit = emitMul},
    {"tosa.maximum", 2, Numbers, .emit = emitExtremum},
    {"tosa.minimum", 2, Numbers, .emit = emitExtremum},
    {"tosa.clamp", 1, Numbers, .emit = emitClamp},
    {"tosa.abs", 1, Numbers, .emit = emitAbs},
    {"tosa.negate", 1, Numbers, .emit = emitNegate},
    {"tosa.equal", 2, Numbers, .emit = emitCompare},
    {"tosa.greater", 2, Numbers, .emit = emitCompare},
    {"tosa.greater_equal", 2, Numbers, .emit = emitCompare},
    {"tosa.select", 3, Any, .emit = emitSelect},
    {"tosa.cast", 1, Any, .emit = emitCast},
    {"tosa.rescale", 3, Integers, .emit = emitRescale},
    {"tosa.pow", 2, Reals, .emit = emitPow},
    {"tosa.reciprocal", 1, Reals, .function = emitReciprocal},
    {"tosa.rsqrt", 1, Reals, .function = emitRsqrt},
    {"tosa.exp", 1, Reals, .function = emitExp},
    {"tosa.sigmoid", 1, Reals, .function = emitSigmoid},
    {"tosa.tanh", 1, Reals, .function = emitTanh},
    {"tosa.erf", 1, Reals, .function = emitErf},
    {"tosa.log", 1, Reals, .direct = "math.log"},
    {"tosa.sin", 1, Reals, .direct = "math.sin"},
    {"tosa.cos", 1, Reals, .direct = "math.cos"},
    {"tosa.floor", 1, Reals, .direct = "math.floor"},
    {"tosa.ceil", 1, Reals, .direct = "math.ceil"},
    {"tosa.clz", 1, Integers, .direct = "math.ctlz"},
    {"tosa.bitwise_and", 2, Integers, .direct = "arith.andi"},
    {"tosa.bitwise_or", 2, Integers, .direct = "arith.ori"},
    {"tosa.bitwise_xor", 2, Integers, .direct = "arith.xori"},
    {"tosa.bitwise_not", 1, Integers, .function = emitNot},
    {"tosa.logical_left_shift", 2, Integers, .direct = "arith.shli"},
    {"tosa.logical_right_shift", 2, Integers, .direct = "arith.shrui"},
    {"tosa.arithmetic_right_shift", 2, Integers, .emit = emitArithmeticShift},
    {"tosa.logical_and", 2, Bools, .direct = "arith.andi"},
    {"tosa.logical_or", 2, Bools, .direct = "arith.ori"},
    {"tosa.logical_xor", 2, Bools, .direct = "arith.xori"},
    {"tosa.logical_not", 1, Bools, .function = emitNot},
    {"arith.divf", 2, Reals, .direct = "arith.divf"},
    {"math.log1p", 1, Reals, .direct = "math.log1p"},
    {"math.roundeven", 1, Reals, .direct = "math.roundeven"},
    {"math.sqrt", 1, Reals, .direct = "math.sqrt"},
    {"math.trunc", 1, Reals, .direct = "math.trunc"},
};

static const Elementwise *find(const Node *node) {
  for (int i = 0; i < COUNT_OF(table); i++)
    if (opIs(node->op, table[i].name))
      return &table[i];
  return NULL;
}

static Domain domainOf(Element element) {
  if (element == ElementBool)
    return Bools;
  return isFloat(element) ? Reals : Integers;
}

// The verifier does not compare the element types of every op.
static bool typesAgree(const Elementwise *op, const Node *node) {
  Element last = node->inputs[op->arity - 1]->tensor.element, result = node->tensor.element;
  if (!(op->domain & domainOf(last)))
    return false;
  if (op->emit == emitCast || op->emit == emitRescale)
    return true;
  if (op->arity > 1 && node->inputs[op->arity - 2]->tensor.element != last)
    return false;
  if (op->emit == emitMul)
    return domainOf(result) == domainOf(last);
  return result == (op->emit == emitCompare ? ElementBool : last);
}

static bool broadcastsTo(const Shape *shape, const Shape *result) {
  int added = result->rank - shape->rank;
  for (int axis = 0; added >= 0 && axis < shape->rank; axis++)
    if (shape->sizes[axis] != 1 && shape->sizes[axis] != result->sizes[axis + added])
      return false;
  return added >= 0 || elementCount(shape) == 1;
}

bool takesElementwise(const Node *node) {
  const Elementwise *op = find(node);
  if (!op || !typesAgree(op, node) || (op->emit == emitRescale && !takesRescale(node)))
    return false;
  for (int i = 0; i < node->inputCount; i++)
    if (i < op->arity ? !broadcastsTo(&node->inputs[i]->tensor.shape, &node->tensor.shape)
                      : !hasConstant(node, i))
      return false;
  Clamp clamp;
  return op->emit != emitClamp || clampOf(node->op, &clamp);
}

int arityOf(const Node *node) { return find(node)->arity; }

MlirValue emitElementwise(Emitter *e, const Node *node, const MlirValue *operands) {
  const Elementwise *op = find(node);
  if (op->direct)
    return emit(e, op->direct, mlirValueGetType(operands[0]), operands, op->arity);
  return op->function ? op->function(e, operands[0]) : op->emit(e, node, operands);
}
