#include "advisor/profile.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool joinPath(char path[PATH_MAX], const char *folder, const char *name) {
  return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

bool profileIsIn(const char *folder) {
  char path[PATH_MAX];
  return joinPath(path, folder, PROFILE_MANIFEST) && access(path, F_OK) == 0;
}

static bool checkFile(const char *path, AdvisorError *error) {
  struct stat status;
  if (stat(path, &status) != 0)
    return advisorFailWithErrno(error);
  if (!S_ISREG(status.st_mode))
    return advisorFail(error, "not a regular file");
  if (status.st_size > (off_t)ProfileMaxFileMiB << 20)
    return advisorFail(error, "too large: %lld bytes, and the limit is %d MiB",
                       (long long)status.st_size, ProfileMaxFileMiB);
  return true;
}

static size_t readBlock(void *buffer, size_t size, void *file) {
  return fread(buffer, 1, size, file);
}

static json_t *readJson(const char *path, AdvisorError *error) {
  if (!checkFile(path, error))
    return NULL;
  FILE *file = fopen(path, "rb");
  if (!file) {
    advisorFailWithErrno(error);
    return NULL;
  }
  // json_loadf would lock the stream for every byte.
  json_error_t syntax;
  json_t *json = json_load_callback(readBlock, file, 0, &syntax);
  (void)fclose(file);
  if (!json)
    advisorFail(error, "truncated or invalid JSON at line %d, column %d: %s", syntax.line,
                syntax.column, syntax.text);
  return json;
}

static const char *forestFile(const json_t *manifest, CandidateFamily family) {
  const json_t *forests = json_object_get(manifest, "forests");
  return json_string_value(json_object_get(forests, candidateFamilyName(family)));
}

static bool checkManifest(const json_t *manifest, AdvisorError *error) {
  const char *format = json_string_value(json_object_get(manifest, "format"));
  if (!format || strcmp(format, "tensormorph-profile") != 0)
    return advisorFail(error, "not a profile: \"format\" is not \"tensormorph-profile\"");

  long long version = json_integer_value(json_object_get(manifest, "version"));
  if (version < 1)
    return advisorFail(error, "\"version\" is not a positive integer");
  if (version > ProfileVersion)
    return advisorFail(error, "profile version %lld is newer than %d; upgrade TensorMorph", version,
                       ProfileVersion);

  long long featureSet = json_integer_value(json_object_get(manifest, "feature_set"));
  if (featureSet < 1)
    return advisorFail(error, "\"feature_set\" is not a positive integer");
  if (featureSet != FeatureSetVersion)
    return advisorFail(error, "trained on feature set %lld, not %d; run tensormorph tune again",
                       featureSet, FeatureSetVersion);

  for (int family = 0; family < CandidateFamilyCount; family++) {
    const char *file = forestFile(manifest, (CandidateFamily)family);
    if (!file && family == CandidatePrecision)
      continue;
    if (!file)
      return advisorFail(error, "\"forests\" names no file for the %s rewrites",
                         candidateFamilyName((CandidateFamily)family));
    if (strchr(file, '/'))
      return advisorFail(error, "forest '%s' is not a file in the profile's own folder", file);
  }
  return true;
}

static bool loadForest(Forest **forest, const char *folder, const char *name, AdvisorError *error) {
  char path[PATH_MAX];
  if (!joinPath(path, folder, name))
    return advisorFail(error, "%s: a forest's path is too long", folder);
  json_t *model = readJson(path, error);
  *forest = model ? forestFromJson(model, error) : NULL;
  json_decref(model);
  return *forest || advisorFailIn(error, path);
}

bool profileLoad(Profile *profile, const char *folder, AdvisorError *error) {
  *profile = (Profile){0};
  char path[PATH_MAX];
  if (!joinPath(path, folder, PROFILE_MANIFEST))
    return advisorFail(error, "the profile's path is too long: %s", folder);
  json_t *manifest = readJson(path, error);
  bool loaded = (manifest && checkManifest(manifest, error)) || advisorFailIn(error, path);
  for (int family = 0; loaded && family < CandidateFamilyCount; family++) {
    const char *file = forestFile(manifest, (CandidateFamily)family);
    loaded = !file || loadForest(&profile->forests[family], folder, file, error);
  }
  json_decref(manifest);
  if (!loaded)
    profileRelease(profile);
  return loaded;
}

void profileRelease(Profile *profile) {
  for (int family = 0; family < CandidateFamilyCount; family++)
    forestDestroy(profile->forests[family]);
  *profile = (Profile){0};
}
