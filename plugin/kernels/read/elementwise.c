// Reads elementwise ops.
#include "plugin/kernels/read/readers.h"

#include "plugin/ir/clamp.h"
#include <math.h>

enum { Multiplier = 1, Shift, InputZero, OutputZero };

static Element lastElement(const Node *node) {
  return node->inputs[node->operation.arity - 1]->element;
}

// The verifier does not compare the element types of every op.
static bool operandsAgree(const Node *node) {
  int arity = node->operation.arity;
  return arity == 1 || node->inputs[arity - 2]->element == lastElement(node);
}

bool readUniform(const Reading *r, Node *node) {
  (void)r;
  return operandsAgree(node) && node->element == lastElement(node);
}

bool readComparison(const Reading *r, Node *node) {
  (void)r;
  return operandsAgree(node) && node->element == ElementBool;
}

bool readCast(const Reading *r, Node *node) {
  (void)r;
  node->operation.from = lastElement(node);
  return node->element != ElementI64 || !isFloat(lastElement(node));
}

bool readBitcast(const Reading *r, Node *node) {
  (void)r, (void)node;
  return true;
}

// i8 picks one of 256 entries, and i16 interpolates between two of 513.
bool readTable(const Reading *r, Node *node) {
  (void)r;
  const Node *table = node->inputs[1];
  bool bytes = table->element == ElementI8;
  return table->element == lastElement(node) && node->element == (bytes ? ElementI8 : ElementI32) &&
         (bytes || table->element == ElementI16) && sameSize(sizeOf(table), bytes ? 256 : 513);
}

bool readMul(const Reading *r, Node *node) {
  (void)r;
  node->operation.shift = (int64_t)scalarInput(node, 2);
  if (node->operation.shift != 0 &&
      (node->element == ElementI64 || lastElement(node) == ElementI64))
    return false;
  return operandsAgree(node) && (isInteger(node->element) ? isInteger(lastElement(node))
                                                          : node->element == lastElement(node));
}

bool readExtremum(const Reading *r, Node *node) {
  node->operation.ignoreNan = ignoresNan(r);
  return readUniform(r, node);
}

bool readClamp(const Reading *r, Node *node) {
  return readUniform(r, node) && clampOf(r->op, &node->operation.clamp);
}

bool readNegate(const Reading *r, Node *node) {
  node->operation.zeros = scalarInput(node, 1) + scalarInput(node, 2);
  return node->element != ElementI64 && readUniform(r, node);
}

bool readShift(const Reading *r, Node *node) {
  node->operation.round = opFlag(r->op, "round");
  return readUniform(r, node);
}

bool readPow(const Reading *r, Node *node) {
  node->operation.exponent = isUniform(&node->inputs[1]->view) ? scalarInput(node, 1) : NAN;
  return readUniform(r, node);
}

static Bounds boundsOf(const Node *constant) {
  Bounds bounds = {INFINITY, -INFINITY};
  for (int64_t i = 0; i < known(sizeOf(constant)); i++) {
    double value = constantAt(&constant->view, i);
    bounds = (Bounds){fmin(bounds.low, value), fmax(bounds.high, value)};
  }
  return bounds;
}

static int64_t zeroPoint(const Node *node, int input, bool isUnsigned) {
  int64_t value = (int64_t)scalarInput(node, input);
  int bits = 8 * elementBytes(node->inputs[input]->element);
  return isUnsigned && value < 0 ? value + (INT64_C(1) << bits) : value;
}

// Other multipliers and shifts have no defined result, so stock lowering keeps deciding it.
bool readRescale(const Reading *r, Node *node) {
  Element input = node->inputs[0]->element;
  if (!hasConstant(node, Multiplier) || !hasConstant(node, Shift) || !isInteger(input) ||
      !isInteger(node->element) || input == ElementI64 || node->element == ElementI64 ||
      opEnumIs(r->op, "rounding_mode", "INEXACT_ROUND"))
    return false;
  Rescaling *s = &node->operation.rescaling;
  *s = (Rescaling){.unsignedInput = opFlag(r->op, "input_unsigned"),
                   .unsignedOutput = opFlag(r->op, "output_unsigned"),
                   .doubleRound = opEnumIs(r->op, "rounding_mode", "DOUBLE_ROUND"),
                   .multipliers = boundsOf(node->inputs[Multiplier]),
                   .shifts = boundsOf(node->inputs[Shift])};
  s->inputZero = zeroPoint(node, InputZero, s->unsignedInput);
  s->outputZero = zeroPoint(node, OutputZero, s->unsignedOutput);
  if ((s->unsignedInput && input == ElementI32) ||
      (s->unsignedOutput && node->element == ElementI32))
    return false;
  return s->multipliers.low >= 0 && s->shifts.low >= 2 && s->shifts.high <= 62;
}
