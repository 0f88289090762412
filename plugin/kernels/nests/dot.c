#include "plugin/kernels/nests/dot.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/halves.h"
#include <assert.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

typedef struct {
  const Microkernel *microkernel;
  MlirValue sum, inputs, weights;
} Dot;

static MlirValue call(Emitter *e, const char *name, MlirType type, const MlirValue *operands,
                      int count) {
  Attribute attributes[] = {
      {"intrin", mlirStringAttrGet(e->context, stringRef(name))},
      {"operandSegmentSizes", mlirDenseI32ArrayGet(e->context, 2, (int32_t[]){count, 0})},
      {"op_bundle_sizes", mlirDenseI32ArrayGet(e->context, 0, NULL)}};
  return opResult(buildOp(&e->at, "llvm.call_intrinsic", type, operands, count, attributes,
                          COUNT_OF(attributes)));
}

// The result fills a register, as the sum does.
static MlirValue callIntrinsic(Emitter *e, const Dot *dot, Element result,
                               const MlirValue *operands, int count) {
  MlirType type = vectorType(e, result, lanesOf(dot->sum) * 4 / elementBytes(result));
  return call(e, intrinsicFor(dot->microkernel, lanesOf(dot->sum)), type, operands, count);
}

static MlirType bfloatVector(Emitter *e, int lanes) {
  return mlirVectorTypeGet(1, (int64_t[]){lanes}, mlirBF16TypeGet(e->context));
}

MlirValue asFloatFactors(Emitter *e, const Microkernel *microkernel, MlirValue floats) {
  if (microkernel->factor == ElementF32)
    return floats;
  if (!microkernel->rounder)
    return roundToHalves(e, floats, microkernel->factor);
  int lanes = e->settings->target->lanes;
  MlirValue whole = resizeLanes(e, floats, lanes);
  MlirValue halves = call(e, microkernel->rounder, bfloatVector(e, lanes), &whole, 1);
  halves = emit(e, "vector.bitcast", vectorType(e, ElementI16, lanes), &halves, 1);
  return resizeLanes(e, halves, lanesOf(floats));
}

static MlirValue floatDot(Emitter *e, const Dot *dot) {
  return multiplyAdd(e, dot->inputs, dot->weights, dot->sum);
}

// An instruction that takes the sum, the inputs and the weights.
static MlirValue accumulatingDot(Emitter *e, const Dot *dot) {
  return callIntrinsic(e, dot, ElementI32, (MlirValue[]){dot->sum, dot->inputs, dot->weights}, 3);
}

static MlirValue bfloatDot(Emitter *e, const Dot *dot) {
  MlirType type = bfloatVector(e, lanesOf(dot->inputs));
  MlirValue operands[] = {dot->sum, emit(e, "vector.bitcast", type, &dot->inputs, 1), {NULL}};
  operands[2] = emit(e, "vector.bitcast", type, &dot->weights, 1);
  return callIntrinsic(e, dot, ElementF32, operands, 3);
}

// An instruction that only multiplies and adds up each group.
static MlirValue separateDot(Emitter *e, const Dot *dot) {
  return add(e, dot->sum,
             callIntrinsic(e, dot, ElementI32, (MlirValue[]){dot->inputs, dot->weights}, 2));
}

// One that adds up pairs in 16 bits. A product with ones then adds up pairs of those.
static MlirValue twoStageDot(Emitter *e, const Dot *dot) {
  MlirValue pairs = callIntrinsic(e, dot, ElementI16, (MlirValue[]){dot->inputs, dot->weights}, 2);
  return emitDot(e, findBlockMicrokernel(e->settings), dot->sum, pairs, splatLike(e, pairs, 1));
}

static MlirValue widenedPairs(Emitter *e, const Dot *dot) {
  MlirValue inputs = resizeInteger(e, dot->inputs, ElementI32);
  MlirValue products = multiply(e, inputs, resizeInteger(e, dot->weights, ElementI32));
  MlirValue even = takeLanes(e, products, lanesOf(dot->sum), 0, 2);
  return add(e, dot->sum, add(e, even, takeLanes(e, products, lanesOf(dot->sum), 1, 2)));
}

static MlirValue (*const emitters[])(Emitter *e, const Dot *dot) = {
#define MICROKERNEL(emitter, ...) emitter,
#include "plugin/kernels/target/microkernels.def"
};

MlirValue emitDot(Emitter *e, const Microkernel *microkernel, MlirValue sum, MlirValue inputs,
                  MlirValue weights) {
  assert(lanesOf(weights) * (1 + microkernel->pairsRows) == lanesOf(sum) * microkernel->group);
  assert(elementIn(inputs) == inRegisters(microkernel->factor) &&
         elementIn(sum) == microkernel->sum);
  return emitters[microkernelRow(microkernel)](e, &(Dot){microkernel, sum, inputs, weights});
}
