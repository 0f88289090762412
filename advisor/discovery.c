#include "advisor/discovery.h"

#include "advisor/profile.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const shippedFolders[] = {"share/tensormorph/profiles",
                                             "../share/tensormorph/profiles"};

static int isVisible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

// `place` is a profile, or a folder of profiles.
static void searchIn(const char *place, ProfileVisitor *visit, void *context) {
  char root[PATH_MAX];
  if (!realpath(place, root))
    return;
  if (profileIsIn(root)) {
    visit(strrchr(root, '/') + 1, root, context);
    return;
  }
  struct dirent **entries = NULL;
  int count = scandir(root, &entries, isVisible, alphasort);
  for (int i = 0; i < count; i++) {
    char folder[PATH_MAX];
    const char *name = entries[i]->d_name;
    if (snprintf(folder, sizeof folder, "%s/%s", root, name) < PATH_MAX && profileIsIn(folder))
      visit(name, folder, context);
    free(entries[i]);
  }
  free((void *)entries);
}

static void searchEnvironment(ProfileVisitor *visit, void *context) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): read once, before the host starts its threads.
  const char *variable = getenv("TENSORMORPH_PROFILE_PATH");
  char *places = variable ? strdup(variable) : NULL;
  for (char *rest = places; rest;)
    searchIn(strsep(&rest, ":"), visit, context);
  free(places);
}

// The folder of the library or executable that this file is linked into.
static bool findOwnFolder(char folder[PATH_MAX]) {
  Dl_info symbol;
  struct link_map *object = NULL;
  if (!dladdr1((const void *)shippedFolders, &symbol, (void **)&object, RTLD_DL_LINKMAP))
    return false;
  // The loader keeps no name for the executable.
  if (!realpath(object->l_name[0] ? object->l_name : "/proc/self/exe", folder))
    return false;
  *strrchr(folder, '/') = '\0';
  return true;
}

void discoverProfiles(ProfileVisitor *visit, void *context) {
  searchEnvironment(visit, context);
  char home[PATH_MAX];
  if (!findOwnFolder(home))
    return;
  for (size_t i = 0; i < sizeof shippedFolders / sizeof *shippedFolders; i++) {
    char place[PATH_MAX];
    if (snprintf(place, sizeof place, "%s/%s", home, shippedFolders[i]) < PATH_MAX)
      searchIn(place, visit, context);
  }
}
