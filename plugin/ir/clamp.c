#include "plugin/ir/clamp.h"

#include "plugin/ir/op.h"
#include "plugin/ir/tensor.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static const char activationKey[] = "tensormorph.fused_activation";
static const char minKey[] = "tensormorph.clamp_min";
static const char maxKey[] = "tensormorph.clamp_max";
static const char nanModeKey[] = "tensormorph.clamp_nan_mode";

static MlirType resultElementType(MlirOperation op) {
  return mlirShapedTypeGetElementType(mlirValueGetType(mlirOperationGetResult(op, 0)));
}

static bool readBound(MlirOperation op, const char *name, double *bound) {
  MlirAttribute attribute = opAttribute(op, name);
  MlirType type = resultElementType(op);
  Element element = elementOf(type);
  if (mlirAttributeIsNull(attribute) || element == ElementOther || element == ElementI64 ||
      element == ElementBool)
    return false;
  bool number =
      isFloat(element) ? mlirAttributeIsAFloat(attribute) : mlirAttributeIsAInteger(attribute);
  if (!number || !mlirTypeEqual(mlirAttributeGetType(attribute), type))
    return false;
  *bound = isFloat(element) ? mlirFloatAttrGetValueDouble(attribute)
                            : (double)mlirIntegerAttrGetValueInt(attribute);
  return true;
}

static bool hasText(MlirOperation op, const char *name, const char *text) {
  MlirAttribute attribute = opAttribute(op, name);
  return !mlirAttributeIsNull(attribute) && mlirAttributeIsAString(attribute) &&
         mlirStringRefEqual(mlirStringAttrGetValue(attribute), stringRef(text));
}

bool clampOf(MlirOperation op, Clamp *clamp) {
  if (!opIs(op, "tosa.clamp") || !readBound(op, "min_val", &clamp->min) ||
      !readBound(op, "max_val", &clamp->max))
    return false;
  clamp->ignoreNan =
      isFloat(elementOf(resultElementType(op))) && opEnumIs(op, "nan_mode", "IGNORE");
  return true;
}

bool hasFusedActivation(MlirOperation op) {
  return !mlirAttributeIsNull(opAttribute(op, activationKey));
}

bool fusedClampOf(MlirOperation op, Clamp *clamp) {
  if (!hasText(op, activationKey, "clamp"))
    return false;
  clamp->ignoreNan = hasText(op, nanModeKey, "IGNORE");
  bool knownMode = clamp->ignoreNan || hasText(op, nanModeKey, "PROPAGATE") ||
                   mlirAttributeIsNull(opAttribute(op, nanModeKey));
  return knownMode && readBound(op, minKey, &clamp->min) && readBound(op, maxKey, &clamp->max) &&
         clamp->min <= clamp->max;
}

MlirAttribute clampBound(MlirType elementType, double bound) {
  return isFloat(elementOf(elementType))
             ? mlirFloatAttrDoubleGet(mlirTypeGetContext(elementType), elementType, bound)
             : mlirIntegerAttrGet(elementType, (int64_t)bound);
}

void setFusedClamp(MlirOperation op, const Clamp *clamp) {
  MlirContext context = mlirOperationGetContext(op);
  MlirType type = resultElementType(op);
  const char *nanMode = clamp->ignoreNan ? "IGNORE" : "PROPAGATE";
  Attribute attributes[] = {{activationKey, mlirStringAttrGet(context, stringRef("clamp"))},
                            {minKey, clampBound(type, clamp->min)},
                            {maxKey, clampBound(type, clamp->max)},
                            {nanModeKey, mlirStringAttrGet(context, stringRef(nanMode))}};
  for (int i = 0; i < COUNT_OF(attributes); i++)
    mlirOperationSetDiscardableAttributeByName(op, stringRef(attributes[i].name),
                                               attributes[i].value);
}

void removeFusedClamp(MlirOperation op) {
  const char *keys[] = {activationKey, minKey, maxKey, nanModeKey};
  for (int i = 0; i < COUNT_OF(keys); i++)
    mlirOperationRemoveDiscardableAttributeByName(op, stringRef(keys[i]));
}
