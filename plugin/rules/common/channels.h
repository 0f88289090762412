// Reads a scale, an offset or a bias, also while it is still an expression in constants.
#ifndef TENSORMORPH_RULES_COMMON_CHANNELS_H
#define TENSORMORPH_RULES_COMMON_CHANNELS_H

#include "plugin/rules/common/matcher.h"
#include <assert.h>

// A tensor that varies along one axis at most.
typedef struct {
  int axis; // NoAxis if it is uniform
  int64_t count;
  double *values;
} Channels;

bool channelsOf(Arena *arena, MlirValue value, Channels *channels);
Channels uniformChannels(Arena *arena, double value);

static inline double channelAt(const Channels *channels, int64_t index) {
  assert(channels->values);
  return channels->values[channels->count > 1 ? index : 0];
}

static inline bool isArithmetic(OpKind kind) {
  return kind == OpAdd || kind == OpSub || kind == OpMul || kind == OpDivf;
}

// a = op(a, b), for those ops. False if they vary along different axes.
bool combineChannels(Arena *arena, OpKind op, Channels *a, const Channels *b);

// Follows a transpose, reshape or slice. False if that mixes the axis with another.
bool moveChannels(MlirOperation op, Channels *channels);

#endif
