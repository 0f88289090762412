// Prints the five likeliest classes of an image, with a model that is linked into the program.
// The model takes ImageNet's usual input: see docs/deploying.md.
//
//   tensormorph compile resnet18.pt2 --target portable --prefix classifier -o classifier.a
//   cc examples/classify.c -I. classifier.a -lm -o classify
//   convert photo.jpg -resize '224x224!' -depth 8 rgb:- | ./classify
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "classifier.h"

enum {
  Colors = 3,
  Pixels = classifier_main_INPUT0_SIZE / Colors,
  Classes = classifier_main_OUTPUT0_SIZE,
  Shown = 5,
};

static unsigned char image[Pixels][Colors];
static float input[Colors * Pixels], scores[Classes];

static void normalize(void) {
  static const float mean[] = {0.485F, 0.456F, 0.406F}, deviation[] = {0.229F, 0.224F, 0.225F};
  for (int color = 0; color < Colors; color++)
    for (int pixel = 0; pixel < Pixels; pixel++)
      input[color * Pixels + pixel] =
          (image[pixel][color] / 255.0F - mean[color]) / deviation[color];
}

static int likeliest(void) {
  int best = 0;
  for (int i = 1; i < Classes; i++)
    best = scores[i] > scores[best] ? i : best;
  return best;
}

static void printLikeliest(void) {
  float highest = scores[likeliest()], sum = 0;
  for (int i = 0; i < Classes; i++)
    sum += expf(scores[i] - highest);
  for (int rank = 0; rank < Shown && rank < Classes; rank++) {
    int best = likeliest();
    printf("class %d: %.4f\n", best, expf(scores[best] - highest) / sum);
    scores[best] = -INFINITY;
  }
}

int main(void) {
  if (fread(image, sizeof image, 1, stdin) != 1 || getchar() != EOF) {
    const int shape[] = classifier_main_INPUT0_SHAPE;
    fprintf(stderr, "classify: the input must be %dx%d pixels of raw RGB\n", shape[3], shape[2]);
    return EXIT_FAILURE;
  }
  normalize();
  classifier_main(input, scores);
  const char *error = classifier_tensormorph_error_main();
  if (error) {
    fprintf(stderr, "classify: %s\n", error);
    return EXIT_FAILURE;
  }
  printLikeliest();
}
