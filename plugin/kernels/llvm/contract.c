#include "plugin/kernels/llvm/contract.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/sizes.h"
#include "plugin/kernels/emit/vector.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

// No memory holds so many elements, and no size overflows below it.
static const double mostElements = 0x1p46;
static const char tooLarge[] = "these sizes need a tensor of more than 2^46 elements";

static MlirValue compare(const Builder *at, const char *name, int test, MlirValue a, MlirValue b) {
  Attribute predicate = {"predicate",
                         mlirIntegerAttrGet(mlirIntegerTypeGet(at->context, 64), test)};
  return opResult(
      buildOp(at, name, mlirIntegerTypeGet(at->context, 1), (MlirValue[]){a, b}, 2, &predicate, 1));
}

// In floats, which do not wrap around.
static MlirValue isTooLarge(SizeWriter *writer, const Dims *dims) {
  const Builder *at = &writer->at;
  MlirType real = mlirF64TypeGet(at->context);
  Attribute share = {"value", mlirFloatAttrDoubleGet(at->context, real, 1 / mostElements)};
  Attribute whole = {"value", mlirFloatAttrDoubleGet(at->context, real, 1)};
  MlirValue factors[2] = {opResult(buildOp(at, "arith.constant", real, NULL, 0, &share, 1))};
  for (int axis = 0; axis < dims->rank; axis++) {
    MlirValue size = writeSize(writer, dims->sizes[axis]);
    factors[1] = opResult(buildOp(at, "arith.sitofp", real, &size, 1, NULL, 0));
    factors[0] = opResult(buildOp(at, "arith.mulf", real, factors, 2, NULL, 0));
  }
  factors[1] = opResult(buildOp(at, "arith.constant", real, NULL, 0, &whole, 1));
  return compare(at, "arith.cmpf", RealGreater, factors[0], factors[1]);
}

static SizeWriter beginFunction(Shapes *shapes, MlirOperation function) {
  Routines r = routinesOf(parentOf(function));
  MlirLocation location = mlirOperationGetLocation(function);
  MlirBlock body =
      mlirBlockCreate(2, (MlirType[]){r.pointer, r.pointer}, (MlirLocation[]){location, location});
  MlirOperation defined = buildRegionOp(&r.module, "func.func", NULL, 0, body);
  Text name = {0};
  textFormat(&name, "tensormorph_shapes_%s", symbolName(function).data);
  setAttribute(defined, "sym_name",
               mlirStringAttrGet(r.module.context, stringRef(textString(&name))));
  textFree(&name);
  retypeFunction(shapes->algebra.arena, defined, NULL, 0);
  SizeWriter writer = sizeWriter(shapes, &(Builder){r.module.context, body, {NULL}, location});
  writer.givenDims = mlirBlockGetArgument(body, 0);
  return writer;
}

bool defineShapeFunction(Shapes *shapes, const Contract *contract, Guards *guards) {
  Arena *arena = shapes->algebra.arena;
  SizeWriter writer = beginFunction(shapes, contract->function);
  const Builder *at = &writer.at;
  for (int i = 0; i < contract->requirements.count; i++) {
    const Requirement *need = &contract->requirements.items[i];
    MlirValue low = writeSize(&writer, need->low);
    noteIf(arena, guards, at,
           compare(at, "arith.cmpi", IntGreater, low, writeSize(&writer, need->high)),
           need->message);
  }
  for (int i = 0; i < contract->tensors.count; i++)
    noteIf(arena, guards, at, isTooLarge(&writer, &contract->tensors.items[i]), tooLarge);
  int unknown = -1;
  for (int i = 0, number = 0; i < contract->results.count; i++) {
    const Fact *result = &contract->results.items[i];
    unknown = result->known ? unknown : i;
    for (int axis = 0; result->known && axis < result->dims.rank; axis++) {
      MlirValue operands[] = {writeSize(&writer, result->dims.sizes[axis]), {NULL}};
      operands[1] = wordAddress(at, mlirBlockGetArgument(at->block, 1), number++);
      buildOp(at, "llvm.store", (MlirType){NULL}, operands, 2, NULL, 0);
    }
  }
  buildOp(at, "func.return", (MlirType){NULL}, NULL, 0, NULL, 0);
  return unknown < 0 ||
         fail(at->location,
              "the shape of output %d does not follow from the inputs' shapes: pin their sizes",
              unknown);
}
