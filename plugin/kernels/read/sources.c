// Reads the ops that have no tensor to start from, and the accesses to cells.
#include "plugin/kernels/read/readers.h"

#include "plugin/ir/function.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/read/read.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

bool readSplat(const Reading *r, Node *node) {
  MlirOperation scalar = opProducer(r->op, 0);
  if (!opIs(scalar, "arith.constant"))
    return false;
  MlirAttribute value = opAttribute(scalar, "value");
  double number = isFloat(node->element) ? mlirFloatAttrGetValueDouble(value)
                                         : (double)mlirIntegerAttrGetValueInt(value);
  node->view = uniformConstant(r->constants, node->element,
                               node->element == ElementBool ? number != 0 : number, sizeOf(node));
  // Equal recipes are found by comparing numbers.
  return fabs(number) < 0x1p53 && (number != 0 || !signbit(number));
}

// A tensor.generate of 0, 1, 2, ...
bool readCounting(const Reading *r, Node *node) {
  MlirOperation cast = mlirBlockGetFirstOperation(bodyOf(r->op));
  MlirOperation yield = mlirOperationGetNextInBlock(cast);
  node->view = newBuffer(r->arena, BufferCounting, node->element, &node->shape);
  return node->shape.rank == 1 && (node->element == ElementI32 || node->element == ElementI64) &&
         opIs(cast, "arith.index_cast") &&
         mlirValueEqual(opOperand(cast, 0), mlirBlockGetArgument(bodyOf(r->op), 0)) &&
         opIs(yield, "tensor.yield") && mlirValueEqual(opOperand(yield, 0), opResult(cast));
}

bool readCell(const Reading *r, Node *node) {
  node->view = cellView(r, opOperand(r->op, 0), node);
  node->fleeting = opFlag(r->op, CELL_ATTRIBUTE);
  return true;
}

bool readWrite(const Reading *r, Node *node) {
  node->view = cellView(r, opOperand(r->op, 1), node);
  return true;
}
