// A regression forest in XGBoost's JSON model format, bound to our features by name.
#ifndef TENSORMORPH_ADVISOR_FOREST_H
#define TENSORMORPH_ADVISOR_FOREST_H

#include "advisor/error.h"
#include "features/vector.h"

#include <jansson.h>

typedef struct Forest Forest;

// NULL, with `error` set, for any model that we could not evaluate exactly as XGBoost does.
Forest *forestFromJson(const json_t *model, AdvisorError *error);
void forestDestroy(Forest *forest);

float forestPredict(const Forest *forest, const FeatureVector *features);

#endif
