#include "plugin/kernels/target/microkernel.h"

#include "plugin/support/numbers.h"
#include <assert.h>
#include <stddef.h>

static const Microkernel microkernels[] = {
#define MICROKERNEL(emitter, ...) {__VA_ARGS__},
#include "plugin/kernels/target/microkernels.def"
};

const char *intrinsicFor(const Microkernel *microkernel, int lanes) {
  assert(lanes <= MaxLanes);
  return microkernel->intrinsics[lanes / 8];
}

static bool runsOn(const Microkernel *microkernel, const Settings *settings) {
  if (microkernel->extension && !hasExtension(settings->target, microkernel->extension))
    return false;
  return settings->outlined || !intrinsicFor(microkernel, settings->target->lanes);
}

const Microkernel *findMicrokernel(const Settings *settings, Element input, Element weights,
                                   WeightForm form) {
  for (int i = 0; i < COUNT_OF(microkernels); i++) {
    const Microkernel *row = &microkernels[i];
    assert(row->group * elementBytes(row->factor) == elementBytes(row->sum) * (1 + row->pairsRows));
    if (row->input == input && row->weights == weights && runsOn(row, settings) &&
        (!row->saturates || form == WeightsWithSpills) &&
        (form != WeightsWidened || elementBytes(row->factor) > elementBytes(weights)))
      return row;
  }
  return NULL;
}

const Microkernel *findBlockMicrokernel(const Settings *settings) {
  for (const Microkernel *row = microkernels; row < microkernels + COUNT_OF(microkernels); row++)
    if (row->sum == ElementI32 && row->inputForm != InputUnsigned && !row->pairsRows &&
        runsOn(row, settings) && intrinsicFor(row, settings->target->lanes))
      return row;
  return NULL;
}

int microkernelRow(const Microkernel *microkernel) { return (int)(microkernel - microkernels); }
