#include "plugin/tosa/ops.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  int dataOperands;
  int traits;
} OpInfo;

static const OpInfo ops[OpKindCount] = {
    [OpUnknown] = {"", 0, 0},
    [OpBitcast] = {"arith.bitcast", 1, TraitOther},
    [OpArithConstant] = {"arith.constant", 0, TraitConstant},
    [OpDivf] = {"arith.divf", 2, TraitElementwise | TraitNoBroadcast},
    [OpLog1p] = {"math.log1p", 1, TraitElementwise | TraitNoBroadcast},
    [OpRoundEven] = {"math.roundeven", 1, TraitElementwise | TraitNoBroadcast},
    [OpSqrt] = {"math.sqrt", 1, TraitElementwise | TraitNoBroadcast},
    [OpTrunc] = {"math.trunc", 1, TraitElementwise | TraitNoBroadcast},
    [OpTensorCast] = {"tensor.cast", 1, TraitOther},
    [OpAbs] = {"tosa.abs", 1, TraitElementwise},
    [OpAdd] = {"tosa.add", 2, TraitElementwise | TraitAffine},
    [OpArgmax] = {"tosa.argmax", 1, TraitReduction},
    [OpArithmeticRightShift] = {"tosa.arithmetic_right_shift", 2, TraitElementwise},
    [OpAvgPool2d] = {"tosa.avg_pool2d", 1, TraitPool},
    [OpBitwiseAnd] = {"tosa.bitwise_and", 2, TraitElementwise},
    [OpBitwiseNot] = {"tosa.bitwise_not", 1, TraitElementwise},
    [OpBitwiseOr] = {"tosa.bitwise_or", 2, TraitElementwise},
    [OpBitwiseXor] = {"tosa.bitwise_xor", 2, TraitElementwise},
    [OpCast] = {"tosa.cast", 1, TraitElementwise},
    [OpCeil] = {"tosa.ceil", 1, TraitElementwise},
    [OpClamp] = {"tosa.clamp", 1, TraitElementwise | TraitBound},
    [OpClz] = {"tosa.clz", 1, TraitElementwise},
    [OpConcat] = {"tosa.concat", AllOperands, TraitMovement | TraitConcat},
    [OpConst] = {"tosa.const", 0, TraitConstant},
    [OpConstShape] = {"tosa.const_shape", 0, TraitConstant},
    [OpConv2d] = {"tosa.conv2d", 1, TraitConvolution},
    [OpConv3d] = {"tosa.conv3d", 1, TraitConvolution},
    [OpCos] = {"tosa.cos", 1, TraitElementwise},
    [OpDepthwiseConv2d] = {"tosa.depthwise_conv2d", 1, TraitConvolution},
    [OpEqual] = {"tosa.equal", 2, TraitElementwise},
    [OpErf] = {"tosa.erf", 1, TraitElementwise},
    [OpExp] = {"tosa.exp", 1, TraitElementwise},
    [OpFloor] = {"tosa.floor", 1, TraitElementwise},
    [OpGather] = {"tosa.gather", 2, TraitOther},
    [OpGreater] = {"tosa.greater", 2, TraitElementwise},
    [OpGreaterEqual] = {"tosa.greater_equal", 2, TraitElementwise},
    [OpIdentity] = {"tosa.identity", 1, TraitMovement},
    [OpIntdiv] = {"tosa.intdiv", 2, TraitElementwise},
    [OpLog] = {"tosa.log", 1, TraitElementwise},
    [OpLogicalAnd] = {"tosa.logical_and", 2, TraitElementwise},
    [OpLogicalLeftShift] = {"tosa.logical_left_shift", 2, TraitElementwise},
    [OpLogicalNot] = {"tosa.logical_not", 1, TraitElementwise},
    [OpLogicalOr] = {"tosa.logical_or", 2, TraitElementwise},
    [OpLogicalRightShift] = {"tosa.logical_right_shift", 2, TraitElementwise},
    [OpLogicalXor] = {"tosa.logical_xor", 2, TraitElementwise},
    [OpMatmul] = {"tosa.matmul", 2, TraitMatmul},
    [OpMaxPool2d] = {"tosa.max_pool2d", 1, TraitPool},
    [OpMaximum] = {"tosa.maximum", 2, TraitElementwise | TraitBound},
    [OpMinimum] = {"tosa.minimum", 2, TraitElementwise | TraitBound},
    [OpMul] = {"tosa.mul", 2, TraitElementwise | TraitAffine},
    [OpNegate] = {"tosa.negate", 1, TraitElementwise | TraitAffine},
    [OpPad] = {"tosa.pad", 1, TraitMovement},
    [OpPow] = {"tosa.pow", 2, TraitElementwise},
    [OpReciprocal] = {"tosa.reciprocal", 1, TraitElementwise},
    [OpReduceAll] = {"tosa.reduce_all", 1, TraitReduction},
    [OpReduceAny] = {"tosa.reduce_any", 1, TraitReduction},
    [OpReduceMax] = {"tosa.reduce_max", 1, TraitReduction},
    [OpReduceMin] = {"tosa.reduce_min", 1, TraitReduction},
    [OpReduceProduct] = {"tosa.reduce_product", 1, TraitReduction},
    [OpReduceSum] = {"tosa.reduce_sum", 1, TraitReduction},
    [OpRescale] = {"tosa.rescale", 1, TraitElementwise},
    [OpReshape] = {"tosa.reshape", 1, TraitMovement},
    [OpResize] = {"tosa.resize", 1, TraitOther},
    [OpReverse] = {"tosa.reverse", 1, TraitMovement},
    [OpRsqrt] = {"tosa.rsqrt", 1, TraitElementwise},
    [OpScatter] = {"tosa.scatter", 3, TraitOther},
    [OpSelect] = {"tosa.select", 3, TraitElementwise},
    [OpSigmoid] = {"tosa.sigmoid", 1, TraitElementwise},
    [OpSin] = {"tosa.sin", 1, TraitElementwise},
    [OpSlice] = {"tosa.slice", 1, TraitMovement},
    [OpSub] = {"tosa.sub", 2, TraitElementwise | TraitAffine},
    [OpTable] = {"tosa.table", 1, TraitElementwise},
    [OpTanh] = {"tosa.tanh", 1, TraitElementwise},
    [OpTile] = {"tosa.tile", 1, TraitMovement},
    [OpTranspose] = {"tosa.transpose", 1, TraitMovement | TraitTranspose},
    [OpTransposeConv2d] = {"tosa.transpose_conv2d", 1, TraitConvolution},
};

static int compareName(const void *name, const void *info) {
  return strcmp(name, ((const OpInfo *)info)->name);
}

OpKind opKindNamed(const char *name) {
  const OpInfo *info = bsearch(name, ops, OpKindCount, sizeof *ops, compareName);
  return info ? (OpKind)(info - ops) : OpUnknown;
}

const char *opKindName(OpKind kind) { return ops[kind].name; }

int opKindTraits(OpKind kind) { return ops[kind].traits; }

int opKindDataOperands(OpKind kind) { return ops[kind].dataOperands; }
