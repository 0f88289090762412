// The ops that we know, and what they have in common. All have one result and no effects.
#ifndef TENSORMORPH_TOSA_OPS_H
#define TENSORMORPH_TOSA_OPS_H

// In the order of their names, for binary search.
typedef enum {
  OpUnknown,
  OpBitcast,
  OpArithConstant,
  OpDivf,
  OpLog1p,
  OpRoundEven,
  OpSqrt,
  OpTrunc,
  OpTensorCast,
  OpAbs,
  OpAdd,
  OpArgmax,
  OpArithmeticRightShift,
  OpAvgPool2d,
  OpBitwiseAnd,
  OpBitwiseNot,
  OpBitwiseOr,
  OpBitwiseXor,
  OpCast,
  OpCeil,
  OpClamp,
  OpClz,
  OpConcat,
  OpConst,
  OpConstShape,
  OpConv2d,
  OpConv3d,
  OpCos,
  OpDepthwiseConv2d,
  OpEqual,
  OpErf,
  OpExp,
  OpFloor,
  OpGather,
  OpGreater,
  OpGreaterEqual,
  OpIdentity,
  OpIntdiv,
  OpLog,
  OpLogicalAnd,
  OpLogicalLeftShift,
  OpLogicalNot,
  OpLogicalOr,
  OpLogicalRightShift,
  OpLogicalXor,
  OpMatmul,
  OpMaxPool2d,
  OpMaximum,
  OpMinimum,
  OpMul,
  OpNegate,
  OpPad,
  OpPow,
  OpReciprocal,
  OpReduceAll,
  OpReduceAny,
  OpReduceMax,
  OpReduceMin,
  OpReduceProduct,
  OpReduceSum,
  OpRescale,
  OpReshape,
  OpResize,
  OpReverse,
  OpRsqrt,
  OpScatter,
  OpSelect,
  OpSigmoid,
  OpSin,
  OpSlice,
  OpSub,
  OpTable,
  OpTanh,
  OpTile,
  OpTranspose,
  OpTransposeConv2d,
} OpKind;

enum { OpKindCount = OpTransposeConv2d + 1, AllOperands = -1 };

enum {
  TraitConstant = 1 << 0,
  TraitElementwise = 1 << 1, // with broadcasting; a per-channel rescale also reads the last axis
  TraitAffine = 1 << 2,
  TraitBound = 1 << 3, // clamp, minimum, maximum
  TraitReduction = 1 << 4,
  TraitMovement = 1 << 5, // copies elements without reading them as numbers
  TraitTranspose = 1 << 6,
  TraitConcat = 1 << 7,
  TraitConvolution = 1 << 8,
  TraitMatmul = 1 << 9,
  TraitPool = 1 << 10,
  TraitOther = 1 << 11,
  TraitNoBroadcast = 1 << 12, // an upstream dialect's op, for what TOSA cannot spell exactly
  TraitAnchor = TraitConvolution | TraitMatmul,
  TraitAnyComputation = ~TraitConstant,
};

OpKind opKindNamed(const char *name);
const char *opKindName(OpKind kind);
int opKindTraits(OpKind kind);

// How many leading operands are data, or AllOperands.
int opKindDataOperands(OpKind kind);

#endif
