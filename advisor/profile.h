// A profile: a folder with manifest.json and one forest for each family of rewrites.
#ifndef TENSORMORPH_ADVISOR_PROFILE_H
#define TENSORMORPH_ADVISOR_PROFILE_H

#include "advisor/advisor.h"
#include "advisor/forest.h"

#define PROFILE_MANIFEST "manifest.json"

enum { ProfileVersion = 1, ProfileMaxFileMiB = 16 };

struct Profile {
  Forest *forests[CandidateFamilyCount]; // each predicts the natural logarithm of the profit
};

// Whether the folder has a manifest, valid or not.
bool profileIsIn(const char *folder);

// On failure the error names the file and the cause, and there is nothing to release.
bool profileLoad(Profile *profile, const char *folder, AdvisorError *error);
void profileRelease(Profile *profile);

#endif
