#include "plugin/ir/rounding.h"

#include "plugin/ir/function.h"
#include <mlir-c/BuiltinAttributes.h>

static const char *const names[] = {[RoundsToBfloat] = "bf16", [RoundsToBlocks] = "blocks"};

InputRounding inputRoundingOf(MlirOperation op) {
  MlirAttribute mark = opAttribute(op, ROUNDING_ATTRIBUTE);
  if (mlirAttributeIsNull(mark) || !mlirAttributeIsAString(mark))
    return RoundsNothing;
  for (int i = RoundsToBfloat; i < COUNT_OF(names); i++)
    if (mlirStringRefEqual(mlirStringAttrGetValue(mark), stringRef(names[i])))
      return (InputRounding)i;
  return RoundsNothing;
}

void setInputRounding(MlirOperation op, InputRounding rounding) {
  setAttribute(op, ROUNDING_ATTRIBUTE,
               mlirStringAttrGet(mlirOperationGetContext(op), stringRef(names[rounding])));
}
