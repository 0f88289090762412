#include "plugin/ir/limits.h"

#include "plugin/host/bridges.h"
#include "plugin/ir/constant.h"
#include "plugin/ir/traits.h"
#include "plugin/ir/uses.h"
#include <assert.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

typedef struct {
  int depth;
  int64_t parts;
} Extent;

// Parts are shared, so a few lines of aliases can stand for billions. Each is measured once.
typedef struct {
  Arena *arena;
  PointerMap positions;
  LIST_OF(Extent) extents;
} Survey;

// NOLINTNEXTLINE(misc-no-recursion): it stops at MostNesting.
static Extent extentOf(Survey *survey, Part whole, int level) {
  int position = pointerMapGet(&survey->positions, whole.pointer);
  assert(position < survey->extents.count);
  if (position >= 0)
    return survey->extents.items[position];
  Extent extent = {1, 1};
  if (level > MostNesting)
    return extent;
  int count = hostPartsOf(whole, NULL);
  Part *parts = ARENA_NEW(survey->arena, Part, count);
  if (count > 0)
    hostPartsOf(whole, parts);
  for (int i = 0; i < count; i++) {
    Extent inner = extentOf(survey, parts[i], level + 1);
    extent.depth = (int)larger(extent.depth, inner.depth + 1);
    extent.parts = smaller(extent.parts + inner.parts, INT32_MAX);
  }
  pointerMapSet(survey->arena, &survey->positions, whole.pointer, survey->extents.count);
  LIST_PUSH(survey->arena, survey->extents, extent);
  return extent;
}

// The error has no location, since printing that could be the very trouble.
static bool checkPart(Survey *survey, MlirOperation op, const char *what, Part part) {
  Extent extent = extentOf(survey, part, 1);
  if (extent.depth <= MostNesting && extent.parts <= 1 << MostPartBits)
    return true;
  MlirLocation nowhere = mlirLocationUnknownGet(mlirOperationGetContext(op));
  if (extent.depth > MostNesting)
    return fail(nowhere, "%s of '%s' is nested past the limit of %d levels", what, opName(op),
                MostNesting);
  return fail(nowhere, "%s of '%s' is past the limit of 2^%d parts", what, opName(op),
              MostPartBits);
}

static bool checkAttribute(Survey *survey, MlirOperation op, MlirAttribute attribute) {
  return checkPart(survey, op, "an attribute", (Part){attribute.ptr, false});
}

static bool checkLocation(Survey *survey, MlirOperation op, MlirLocation location) {
  return mlirLocationIsAFileLineColRange(location) ||
         checkPart(survey, op, "a location", (Part){mlirLocationGetAttribute(location).ptr, false});
}

static bool checkType(Survey *survey, MlirOperation op, MlirValue value) {
  return checkPart(survey, op, "a type", (Part){mlirValueGetType(value).ptr, true});
}

// Listing an op's inherent attributes interns the list for good, and TOSA's own are all flat.
static bool checkParts(Survey *survey, MlirOperation op) {
  bool tosa = isTosa(op);
  intptr_t count =
      tosa ? mlirOperationGetNumDiscardableAttributes(op) : mlirOperationGetNumAttributes(op);
  for (intptr_t i = 0; i < count; i++) {
    MlirNamedAttribute named =
        tosa ? mlirOperationGetDiscardableAttribute(op, i) : mlirOperationGetAttribute(op, i);
    if (!checkAttribute(survey, op, named.attribute))
      return false;
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!checkType(survey, op, mlirOperationGetResult(op, i)))
      return false;
  return checkLocation(survey, op, mlirOperationGetLocation(op));
}

typedef struct {
  MlirOperation op;
  int level; // the number of regions around it
} Nested;

typedef LIST_OF(Nested) NestedList;

static bool checkBlock(Survey *survey, Nested owner, MlirBlock block, NestedList *pending) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    if (!checkType(survey, owner.op, argument) ||
        !checkLocation(survey, owner.op, mlirValueGetLocation(argument)))
      return false;
  }
  for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(op);
       op = mlirOperationGetNextInBlock(op)) {
    if (!checkParts(survey, op))
      return false;
    if (mlirOperationGetNumRegions(op) > 0)
      LIST_PUSH(survey->arena, *pending, ((Nested){op, owner.level + 1}));
  }
  return true;
}

bool checkNesting(Arena *arena, MlirOperation root) {
  Survey survey = {.arena = arena};
  NestedList pending = {0};
  LIST_PUSH(arena, pending, ((Nested){root, 0}));
  if (!checkParts(&survey, root))
    return false;
  for (int i = 0; i < pending.count; i++) {
    Nested owner = pending.items[i];
    if (owner.level >= MostNesting)
      return fail(mlirOperationGetLocation(owner.op),
                  "regions are nested past the limit of %d levels", MostNesting);
    for (MlirRegion region = mlirOperationGetFirstRegion(owner.op); !mlirRegionIsNull(region);
         region = mlirRegionGetNextInOperation(region))
      for (MlirBlock block = mlirRegionGetFirstBlock(region); !mlirBlockIsNull(block);
           block = mlirBlockGetNextInRegion(block))
        if (!checkBlock(&survey, owner, block, &pending))
          return false;
  }
  return true;
}

static bool isRanked(MlirType type) {
  return mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type);
}

static double sizeOrOne(MlirType type, int64_t axis) {
  return (double)larger(mlirShapedTypeGetDimSize(type, axis), 1);
}

// An empty tensor's other axes count, since its strides could still overflow.
static double elementsOf(MlirType type) {
  double count = 1;
  for (int64_t axis = 0; axis < mlirShapedTypeGetRank(type); axis++)
    count *= sizeOrOne(type, axis);
  return count;
}

double bytesOfType(MlirType type) {
  MlirType element = mlirShapedTypeGetElementType(type);
  Tensor scalar = {.element = elementOf(element), .elementType = element};
  return elementsOf(type) * (double)larger(storedBytes(&scalar), 1);
}

static bool checkElements(MlirOperation op, double count) {
  return count <= ldexp(1, MostElementBits) ||
         fail(mlirOperationGetLocation(op),
              "cannot compile '%s' on a tensor past the limit of 2^%d elements", opName(op),
              MostElementBits);
}

static bool checkTensor(MlirOperation op, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (!isRanked(type))
    return true;
  if (mlirShapedTypeGetRank(type) > MostAxes)
    return fail(mlirOperationGetLocation(op),
                "cannot compile '%s' on a tensor past the limit of %d axes", opName(op), MostAxes);
  return checkElements(op, elementsOf(type));
}

static bool checkTensors(MlirOperation op) {
  for (int i = 0; i < opOperandCount(op); i++)
    if (!checkTensor(op, opOperand(op, i)))
      return false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!checkTensor(op, mlirOperationGetResult(op, i)))
      return false;
  MlirBlock entry = opIs(op, "func.func") ? mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0))
                                          : (MlirBlock){NULL};
  for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); i++)
    if (!checkTensor(op, mlirBlockGetArgument(entry, i)))
      return false;
  return true;
}

enum { MostWindowValues = 6 };

static int windowValues(MlirOperation op, const char *name, int64_t *values) {
  return mlirOperationHasInherentAttributeByName(op, stringRef(name))
             ? opIntegers(op, name, values, MostWindowValues)
             : 0;
}

static bool checkWindow(MlirOperation op) {
  static const char *const names[] = {"kernel", "stride", "dilation", "pad", "out_pad"};
  int64_t values[MostWindowValues], most = INT64_C(1) << MostWindowBits;
  for (int i = 0; i < COUNT_OF(names); i++)
    for (int k = windowValues(op, names[i], values) - 1; k >= 0; k--)
      if (values[k] > most || values[k] < -most)
        return fail(mlirOperationGetLocation(op),
                    "cannot compile '%s' with a %s past the limit of 2^%d", opName(op), names[i],
                    MostWindowBits);
  MlirType input = mlirValueGetType(opOperand(op, 0));
  if (!isRanked(input))
    return true;
  double padded = elementsOf(input);
  for (int k = windowValues(op, "pad", values) - 2; k >= 0; k -= 2)
    padded *= 1 + ((double)(values[k] + values[k + 1]) / sizeOrOne(input, 1 + (k / 2)));
  return checkElements(op, padded);
}

static bool rearranges(MlirOperation op) {
  return opHasTrait(op, TraitMovement) || opKind(op) == OpCast;
}

// What a product's operand takes beyond its bytes in the model, if it repeats a smaller constant.
static double repeatedBytes(MlirValue operand) {
  enum { LongestChain = 16 };
  MlirValue source = operand;
  for (int i = 0; i < LongestChain && rearranges(definingOp(source)); i++)
    source = opOperand(definingOp(source), 0);
  Constant constant;
  if (!isRanked(mlirValueGetType(operand)) || !storedConstantOf(source, &constant))
    return 0;
  double stored = constant.splat ? 1 : (double)constant.count,
         elements = elementsOf(mlirValueGetType(operand));
  return fmax(1 - (stored / elements), 0) * bytesOfType(mlirValueGetType(operand));
}

bool checkSizes(Arena *arena, MlirOperation root) {
  OpList ops = collectOps(arena, root, NULL);
  PointerMap counted = {0};
  double repeated = 0;
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (!checkTensors(op) || (opHasTrait(op, TraitConvolution | TraitPool) && !checkWindow(op)))
      return false;
    for (int k = 0; k < 2 && opHasTrait(op, TraitConvolution | TraitMatmul); k++) {
      MlirValue operand = opOperand(op, k);
      repeated += pointerMapGet(&counted, operand.ptr) < 0 ? repeatedBytes(operand) : 0;
      pointerMapSet(arena, &counted, operand.ptr, k);
    }
    if (repeated > ldexp(1, MostRepeatedBits))
      return fail(mlirOperationGetLocation(op),
                  "cannot compile '%s': written out, the splat and tiled weights are past the "
                  "limit of 2^%d bytes",
                  opName(op), MostRepeatedBits);
  }
  return true;
}
