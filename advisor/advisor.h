// The advisor: predicts what a structural rewrite gains on one kind of machine.
//
//   Advisor *advisor = advisorCreate();                     once, when the plugin starts
//   profile = advisorProfile(advisor, "memory", &error);    once for each run of a pass
//   FeatureVector features = featuresOf(&candidate);        for each candidate
//   Advice advice = advisorJudge(profile, candidate.family, &features, minProfit);
#ifndef TENSORMORPH_ADVISOR_ADVISOR_H
#define TENSORMORPH_ADVISOR_ADVISOR_H

#include "advisor/error.h"
#include "features/vector.h"

typedef struct Advisor Advisor;
typedef struct Profile Profile;

// Lists the profiles on TENSORMORPH_PROFILE_PATH and beside the library or executable, without
// reading any, so that a broken one harms only the runs that ask for it. NULL without memory.
Advisor *advisorCreate(void);
void advisorDestroy(Advisor *advisor);

// The profile with this name or at this path, read on first use; or NULL, with `error` set.
// It never changes and lives as long as the advisor. Safe to call from several threads.
const Profile *advisorProfile(Advisor *advisor, const char *nameOrPath, AdvisorError *error);

typedef struct {
  double score; // predicted time before, divided by time after; finite and positive
  bool vetoed;
} Advice;

// Only a family that the profile knows can be judged.
bool advisorKnows(const Profile *profile, CandidateFamily family);
Advice advisorJudge(const Profile *profile, CandidateFamily family, const FeatureVector *features,
                    double minProfit);

#endif
