#include "advisor/advisor.h"

#include "advisor/discovery.h"
#include "advisor/profile.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Entry {
  struct Entry *next;
  char *name; // NULL for a profile that was given by path
  char *folder;
  bool loaded;
  Profile profile;
} Entry;

struct Advisor {
  pthread_mutex_t lock;
  Entry *entries;
};

static void destroyEntry(Entry *entry) {
  profileRelease(&entry->profile);
  free(entry->name);
  free(entry->folder);
  free(entry);
}

static Entry *appendEntry(Advisor *advisor, const char *name, const char *folder) {
  Entry *entry = calloc(1, sizeof *entry);
  if (!entry)
    return NULL;
  entry->name = name ? strdup(name) : NULL;
  entry->folder = strdup(folder);
  if (!entry->folder) {
    destroyEntry(entry);
    return NULL;
  }
  Entry **end = &advisor->entries;
  while (*end)
    end = &(*end)->next;
  *end = entry;
  return entry;
}

static Entry *entryNamed(const Advisor *advisor, const char *name) {
  for (Entry *entry = advisor->entries; entry; entry = entry->next)
    if (entry->name && strcmp(entry->name, name) == 0)
      return entry;
  return NULL;
}

static void addDiscovered(const char *name, const char *folder, void *advisor) {
  if (!entryNamed(advisor, name))
    appendEntry(advisor, name, folder);
}

Advisor *advisorCreate(void) {
  Advisor *advisor = calloc(1, sizeof *advisor);
  if (!advisor)
    return NULL;
  pthread_mutex_init(&advisor->lock, NULL);
  discoverProfiles(addDiscovered, advisor);
  return advisor;
}

void advisorDestroy(Advisor *advisor) {
  if (!advisor)
    return;
  while (advisor->entries) {
    Entry *entry = advisor->entries;
    advisor->entries = entry->next;
    destroyEntry(entry);
  }
  pthread_mutex_destroy(&advisor->lock);
  free(advisor);
}

static Entry *entryAt(Advisor *advisor, const char *path, AdvisorError *error) {
  char folder[PATH_MAX];
  if (!realpath(path, folder)) {
    advisorFailWithErrno(error);
    advisorFailIn(error, path);
    return NULL;
  }
  // A profile may also be given by its manifest.
  char *lastSlash = strrchr(folder, '/');
  if (strcmp(lastSlash + 1, PROFILE_MANIFEST) == 0)
    *lastSlash = '\0';
  for (Entry *entry = advisor->entries; entry; entry = entry->next)
    if (strcmp(entry->folder, folder) == 0)
      return entry;
  Entry *entry = appendEntry(advisor, NULL, folder);
  if (!entry)
    advisorFail(error, "out of memory");
  return entry;
}

static void reportUnknown(const Advisor *advisor, const char *name, AdvisorError *error) {
  advisorFail(error,
              "unknown profile '%s'; give a profile's folder, add one to "
              "TENSORMORPH_PROFILE_PATH, or choose from: none",
              name);
  for (const Entry *entry = advisor->entries; entry; entry = entry->next) {
    AdvisorError start = *error;
    if (entry->name)
      advisorFail(error, "%s, %s", start.message, entry->name);
  }
}

// A bare word is a name first, and then a folder in the working directory.
static Entry *resolve(Advisor *advisor, const char *nameOrPath, AdvisorError *error) {
  Entry *entry = entryNamed(advisor, nameOrPath);
  if (entry)
    return entry;
  if (strchr(nameOrPath, '/') || profileIsIn(nameOrPath))
    return entryAt(advisor, nameOrPath, error);
  reportUnknown(advisor, nameOrPath, error);
  return NULL;
}

const Profile *advisorProfile(Advisor *advisor, const char *nameOrPath, AdvisorError *error) {
  pthread_mutex_lock(&advisor->lock);
  Entry *entry = resolve(advisor, nameOrPath, error);
  if (entry && !entry->loaded)
    entry->loaded = profileLoad(&entry->profile, entry->folder, error);
  const Profile *profile = entry && entry->loaded ? &entry->profile : NULL;
  pthread_mutex_unlock(&advisor->lock);
  return profile;
}

bool advisorKnows(const Profile *profile, CandidateFamily family) {
  return profile->forests[family] != NULL;
}

Advice advisorJudge(const Profile *profile, CandidateFamily family, const FeatureVector *features,
                    double minProfit) {
  // Bounded, so that whatever a forest says, 0 vetoes nothing and a huge threshold everything.
  const double largestProfit = 1000;
  double profit = exp((double)forestPredict(profile->forests[family], features));
  double score = fmin(fmax(profit, 1 / largestProfit), largestProfit);
  return (Advice){.score = score, .vetoed = score < minProfit};
}
