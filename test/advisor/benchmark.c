// Times loading each given profile, and one prediction with each of its forests.
//
//   advisor-benchmark memory compute
#include "advisor/advisor.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Loads = 21, Predictions = 20000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
  double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

// From the description to the verdict, on shapes that vary so that branches are not learnt.
static double secondsPerPrediction(const Profile *profile, CandidateFamily family) {
  static const char convolution[] = "tosa.conv2d";
  static const char multiply[] = "tosa.mul";
  double start = now();
  for (int64_t i = 0; i < Predictions; i++) {
    int64_t size = 4 + i * 37 % 109, in = 3 + i * 101 % 509, out = 8 + i * 211 % 499;
    int64_t kernel = 1 + i % 3 * 2;
    CandidateTensor result = {4, {1, size, size, out}, 32};
    CandidateTensor operands[] = {{4, {1, size, size, in}, 32}, {4, {out, kernel, kernel, in}, 32}};
    CandidateOp ops[] = {{convolution, sizeof convolution - 1, operands, 2, result},
                         {multiply, sizeof multiply - 1, &result, 1, result}};
    Candidate candidate = {.family = family,
                           .anchor = ops,
                           .users = 1,
                           .removed = ops,
                           .removedCount = 2,
                           .added = ops,
                           .addedCount = 1};
    FeatureVector features = featuresOf(&candidate);
    advisorJudge(profile, family, &features, 1);
  }
  return (now() - start) / Predictions;
}

static bool measure(const char *name) {
  double loads[Loads];
  Advisor *advisor = NULL;
  const Profile *profile = NULL;
  for (int i = 0; i < Loads; i++) {
    advisorDestroy(advisor);
    AdvisorError error;
    double start = now();
    advisor = advisorCreate();
    profile = advisorProfile(advisor, name, &error);
    loads[i] = now() - start;
    if (!profile) {
      fprintf(stderr, "%s\n", error.message);
      advisorDestroy(advisor);
      return false;
    }
  }
  printf("%s: discovery and first load %.1f ms", name, 1e3 * loads[0]);
  qsort(loads, Loads, sizeof *loads, ascending);
  printf(", median of %d loads %.1f ms\n", Loads, 1e3 * loads[Loads / 2]);
  for (CandidateFamily family = 0; (int)family < CandidateFamilyCount; family++)
    if (advisorKnows(profile, family))
      printf("  %-10s %.2f us a prediction\n", candidateFamilyName(family),
             1e6 * secondsPerPrediction(profile, family));
  advisorDestroy(advisor);
  return true;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (!measure(argv[i]))
      return 1;
  return 0;
}
