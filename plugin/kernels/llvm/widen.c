#include "plugin/kernels/llvm/widen.h"

#include "plugin/ir/clamp.h"
#include "plugin/ir/function.h"
#include "plugin/ir/tensor.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

enum { ZeroPoints = 2 };

static bool holdsHalves(MlirValue value) {
  Tensor tensor;
  return tensorOf(value, &tensor) && isHalf(tensor.element);
}

static MlirType asF32(MlirValue value) {
  return withElement(mlirValueGetType(value), mlirF32TypeGet(mlirValueGetContext(value)));
}

static bool stockNeedsStaticShapes(MlirOperation op) {
  return opIs(op, "tosa.avg_pool2d") || opIs(op, "tosa.resize") || opIs(op, "tosa.tile");
}

// Stock MLIR pads a transposed convolution's weights with zeros, which spreads an infinite input
// as NaN. So that one is widened whatever it sums in.
static bool widens(MlirOperation op) {
  if (stockNeedsStaticShapes(op))
    return holdsHalves(opOperand(op, 0)) && isDynamic(mlirValueGetType(opOperand(op, 0)));
  if (opIs(op, "tosa.matmul"))
    return holdsHalves(opOperand(op, 0)) && !holdsHalves(opResult(op));
  if (opIs(op, "tosa.conv2d") || opIs(op, "tosa.depthwise_conv2d"))
    return holdsHalves(opOperand(op, 0)) &&
           mlirTypeIsAF32(mlirTypeAttrGetValue(opAttribute(op, "acc_type")));
  return opIs(op, "tosa.transpose_conv2d") && holdsHalves(opOperand(op, 0));
}

static void widenOperands(MlirOperation op) {
  Builder at = builderBefore(op);
  for (int i = 0; i < opOperandCount(op) && mlirTypeIsATensor(mlirValueGetType(opOperand(op, i)));
       i++) {
    MlirValue operand = opOperand(op, i);
    MlirType type = asF32(operand);
    MlirOperation wide =
        i == 0 || i < opOperandCount(op) - ZeroPoints
            ? buildOp(&at, "tosa.cast", type, &operand, 1, NULL, 0)
            : buildOp(&at, "tosa.const", type, NULL, 0,
                      &(Attribute){"values", mlirDenseElementsAttrFloatSplatGet(type, 0)}, 1);
    mlirOperationSetOperand(op, i, opResult(wide));
  }
}

static void widenResult(MlirOperation op) {
  Builder at = builderBefore(mlirOperationGetNextInBlock(op));
  MlirValue result = opResult(op);
  MlirType narrow = opResultType(op);
  Clamp clamp;
  bool clamped = fusedClampOf(op, &clamp);
  mlirValueSetType(result, asF32(result));
  if (clamped)
    setFusedClamp(op, &clamp);
  if (hasAttribute(op, "acc_type"))
    setAttribute(op, "acc_type", mlirTypeAttrGet(mlirF32TypeGet(at.context)));
  MlirOperation back = buildOp(&at, "tosa.cast", narrow, &result, 1, NULL, 0);
  mlirValueReplaceAllUsesExcept(result, opResult(back), 1, &back);
}

void widenProducts(Arena *arena, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  for (int i = 0; i < ops.count; i++) {
    if (!widens(ops.items[i]))
      continue;
    widenOperands(ops.items[i]);
    if (holdsHalves(opResult(ops.items[i])))
      widenResult(ops.items[i]);
  }
}
