// Shows the tests what the advisor does, without MLIR.
//
//   advisor-probe features               the feature names, one a line
//   advisor-probe predict PROFILE        float32 vectors on stdin, to one float32 for each family
//   advisor-probe judge PROFILE MIN      each family's advice when every feature is missing
//   advisor-probe share PROFILE OTHER    how many distinct profiles many threads get for the two
#include "advisor/profile.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void predict(const Profile *profile) {
  FeatureVector features;
  while (fread(&features, sizeof features, 1, stdin) == 1)
    for (int family = 0; family < CandidateFamilyCount; family++) {
      const Forest *forest = profile->forests[family];
      float prediction = forest ? forestPredict(forest, &features) : NAN;
      fwrite(&prediction, sizeof prediction, 1, stdout);
    }
}

static void judge(const Profile *profile, double minProfit) {
  FeatureVector features;
  for (int feature = 0; feature < FeatureCount; feature++)
    features.values[feature] = NAN;
  for (CandidateFamily family = 0; (int)family < CandidateFamilyCount; family++) {
    if (!advisorKnows(profile, family))
      continue;
    Advice advice = advisorJudge(profile, family, &features, minProfit);
    printf("%s %.4g %s\n", candidateFamilyName(family), advice.score,
           advice.vetoed ? "vetoed" : "applied");
  }
}

typedef struct {
  Advisor *advisor;
  const char *name;
  const Profile *profile;
  pthread_t thread;
} Request;

static void *ask(void *context) {
  Request *request = context;
  AdvisorError error;
  request->profile = advisorProfile(request->advisor, request->name, &error);
  return NULL;
}

static void share(Advisor *advisor, char *const names[2]) {
  enum { ThreadCount = 16 };
  Request requests[ThreadCount];
  for (int i = 0; i < ThreadCount; i++) {
    requests[i] = (Request){.advisor = advisor, .name = names[i % 2]};
    pthread_create(&requests[i].thread, NULL, ask, &requests[i]);
  }
  int distinct = 0;
  for (int i = 0; i < ThreadCount; i++) {
    pthread_join(requests[i].thread, NULL);
    bool isNew = requests[i].profile != NULL;
    for (int earlier = 0; earlier < i; earlier++)
      isNew = isNew && requests[earlier].profile != requests[i].profile;
    distinct += isNew;
  }
  printf("%d\n", distinct);
}

static int run(Advisor *advisor, int count, char **words) {
  if (count == 1 && strcmp(words[0], "features") == 0) {
    for (Feature feature = 0; (int)feature < FeatureCount; feature++)
      puts(featureName(feature));
    return 0;
  }
  if (count == 3 && strcmp(words[0], "share") == 0) {
    share(advisor, words + 1);
    return 0;
  }
  AdvisorError error = {"usage: see the top of probe.c"};
  const Profile *profile = count > 1 ? advisorProfile(advisor, words[1], &error) : NULL;
  if (profile && count == 2 && strcmp(words[0], "predict") == 0) {
    predict(profile);
    return 0;
  }
  if (profile && count == 3 && strcmp(words[0], "judge") == 0) {
    judge(profile, strtod(words[2], NULL));
    return 0;
  }
  fprintf(stderr, "%s\n", error.message);
  return 2;
}

int main(int argc, char **argv) {
  Advisor *advisor = advisorCreate();
  int status = run(advisor, argc - 1, argv + 1);
  advisorDestroy(advisor);
  return status;
}
