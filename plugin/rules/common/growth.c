#include "plugin/rules/common/growth.h"

enum { TinyBytes = 1024, MostCountedUses = 1024 };

void addReplaced(Replaced *replaced, MlirValue constant) {
  Constant stored;
  if (!storedConstantOf(constant, &stored))
    return;
  double bytes = (double)constantBytes(&stored);
  int uses = 0;
  FOR_EACH_USE(use, constant) {
    if (bytes <= SmallConstantBytes || ++uses == MostCountedUses)
      break;
  }
  replaced->share += bytes / (double)larger(uses, 1);
  if (!mlirValueEqual(constant, replaced->last))
    replaced->bytes += bytes;
  replaced->last = constant;
}

bool isSharedWeight(MlirValue constant) {
  Constant stored;
  return !hasOneUse(constant) && storedConstantOf(constant, &stored) &&
         constantBytes(&stored) > SmallConstantBytes;
}

bool growthAllowed(const Matcher *matcher, const Replaced *replaced, double after) {
  double before = replaced->bytes;
  if (after > SmallConstantBytes && replaced->share < before)
    before = replaced->share;
  return after <= TinyBytes ||
         (after <= matcher->options->maxConstantGrowth * before && after <= MaxConstantElements);
}

bool copyAllowed(const Matcher *matcher, MlirValue constant, double after) {
  Replaced replaced = {0};
  addReplaced(&replaced, constant);
  return replaced.share == replaced.bytes ||
         after <= matcher->options->maxConstantGrowth * replaced.share;
}
