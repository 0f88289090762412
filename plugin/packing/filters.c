#include "plugin/packing/filters.h"

FilterTransform filterTransform(Points points) {
  FilterTransform transform = {.outputs = points.outputs};
  for (int i = 0; i <= points.outputs; i++) {
    double point = finitePoint(points, i);
    transform.g[i][0] = filterGain(points) / pointScale(points, i);
    transform.g[i][1] = point * transform.g[i][0];
    transform.g[i][2] = point * transform.g[i][1];
  }
  transform.g[points.outputs + 1][2] = (double)filterGain(points) / lateGain(points);
  return transform;
}

void transformFilter(const FilterTransform *transform, const double *taps, double *points) {
  const double (*g)[3] = transform->g;
  int outputs = transform->outputs;
  for (int i = 0; i < outputs + 2; i++) {
    double row[3];
    for (int x = 0; x < 3; x++)
      row[x] = (g[i][0] * taps[x]) + (g[i][1] * taps[3 + x]) + (g[i][2] * taps[6 + x]);
    for (int j = 0; j < outputs + 2; j++)
      points[(i * (outputs + 2)) + j] =
          (g[j][0] * row[0]) + (g[j][1] * row[1]) + (g[j][2] * row[2]);
  }
}
