// Finds the folders that hold profiles.
#ifndef TENSORMORPH_ADVISOR_DISCOVERY_H
#define TENSORMORPH_ADVISOR_DISCOVERY_H

typedef void ProfileVisitor(const char *name, const char *folder, void *context);

// Visits in order of precedence: TENSORMORPH_PROFILE_PATH, then the profiles that came with the
// library or executable that holds this code. Folders are given as absolute paths.
void discoverProfiles(ProfileVisitor *visit, void *context);

#endif
