#include "plugin/kernels/schedule/winograd.h"

#include "plugin/kernels/ir/toomcook.h"
#include <math.h>

// The scratch is at most this part of the kernel's tensors, or this many fifths of the weights.
enum { TensorsPerBlock = 6, WeightFifthsPerBlock = 2 };

// With this many columns for each patch, the weights matter more than the inputs.
enum { ColumnsPerPatch = 4 };

static WinogradSchedule tilePatches(const Settings *settings, const Product *p, int outputs) {
  const Window *w = &p->window;
  WinogradSchedule s = {.product = p,
                        .microkernel = findMicrokernel(settings, ElementF32, ElementF32, false),
                        .outputs = outputs,
                        .points = patchPoints(outputs),
                        .down = ceilDivide(w->y.outputs, outputs),
                        .across = ceilDivide(w->x.outputs, outputs)};
  s.patches = w->batch * s.down * s.across;
  s.tiling = fastestTiling(settings->target, s.microkernel, s.patches, p->columns);
  return s;
}

// Arithmetic and the first reading of the weights from memory overlap, but not wholly.
static double overlapped(const Costs *costs, double arithmetic, double weightElements) {
  double memory = weightElements * sizeof(float) / costs->memoryBytesPerCycle;
  return fmax(arithmetic, memory) + (costs->unhiddenShare * fmin(arithmetic, memory));
}

static double winogradCycles(const Target *target, const WinogradSchedule *s) {
  const Costs *costs = target->costs;
  double in = (double)s->product->window.channels;
  double out = (double)roundUp(s->product->columns, target->lanes);
  double rows = fmax((double)s->patches, costs->multiplyAddLatencyCycles);
  double point = (in * out / costs->multiplyAddsPerCycle) + (costs->transformCycles * (in + out));
  return overlapped(costs, s->points * rows * point / target->lanes, s->points * in * out);
}

static double directCycles(const Target *target, const Product *p) {
  double weights = (double)(depthOf(p) * roundUp(p->columns, target->lanes));
  double products = weights * (double)outputPixels(&p->window);
  return overlapped(target->costs, products / target->costs->multiplyAddsPerCycle / target->lanes,
                    weights);
}

int fastestPatch(const Settings *settings, const Product *p) {
  if (settings->strict || p->kind != OpConv2d || !isFloat(p->input.element) ||
      !isConstant(&p->weights) || !suitsWinograd(&p->window, p->columns))
    return 0;
  const Target *target = settings->target;
  double fewest = target->costs->winogradTimeShare * directCycles(target, p);
  int best = 0;
  for (int outputs = 2; outputs <= MaxOutputs; outputs += 2) {
    WinogradSchedule s = tilePatches(settings, p, outputs);
    if (winogradCycles(target, &s) < fewest) {
      fewest = winogradCycles(target, &s);
      best = outputs;
    }
  }
  return best;
}

// The scratch stays small beside the tensors, unless that means reading large weights often.
static int64_t chooseBlockTiles(const Costs *costs, const WinogradSchedule *s) {
  const Product *p = s->product;
  int64_t bytes = sizeof(float), patchBytes = s->points * p->window.channels * bytes;
  int64_t tensors = (p->input.size + (outputPixels(&p->window) * p->columns)) * bytes;
  int64_t budget =
      larger(smaller(costs->smallPatchBytes, tensors / TensorsPerBlock),
             smaller(costs->largePatchBytes, patchBytes * p->columns * WeightFifthsPerBlock / 5));
  int64_t most = larger(1, budget / (patchBytes * s->tiling.rows.width));
  return cutEvenly(s->tiling.rows.count, most).width;
}

// With few patches, threads split the panels, so that each reads only its part of the weights.
// Each then transforms all inputs, which is faster than fetching them from another core's cache.
static bool sharesPanels(const WinogradSchedule *s, int threads) {
  int64_t tiles = s->tiling.rows.count;
  return threads > 1 && s->blockTiles == tiles &&
         busiestShare(s->tiling.panels.count, threads) <= busiestShare(tiles, threads) &&
         s->product->columns > ColumnsPerPatch * s->patches;
}

// An odd number of cache lines, so that the points of a patch do not compete for one cache set.
static int64_t planeSize(int64_t elements) {
  int64_t line = CacheLineBytes / sizeof(float);
  return (ceilDivide(elements, line) | 1) * line;
}

static void packFilters(Constants *constants, int64_t lanes, WinogradSchedule *s) {
  const Product *p = s->product;
  Recipe recipe = {RecipeWinograd, .source = p->weights, .outputs = s->outputs,
                   .panels = {p->columns, s->tiling.panels.width, lanes, 1, 1}};
  s->packed = constantFrom(constants, &recipe, ElementF32,
                           roundUp(p->columns, lanes) * p->window.channels * s->points);
  s->direct = denseConstant(constants, &p->weights);
  s->zeros = zeroConstant(constants, ElementF32, p->window.channels);
}

static Summary summarizeWinograd(Arena *arena, const WinogradSchedule *s) {
  Product stored = *s->product;
  stored.input = loadProgram(arena, &s->input);
  stored.weights = s->packed;
  Summary summary = summarizeProduct(&stored);
  summary.kind = s->outputs == 2 ? "winograd2" : "winograd4";
  return summary;
}

WinogradSchedule scheduleWinograd(const Settings *settings, Sequence *before,
                                  const Product *product, int outputs, Summary *summary) {
  WinogradSchedule s = tilePatches(settings, product, outputs);
  Shape shape = inputShape(&product->window);
  s.input = materializeRows(before, &product->input, &shape, s.strides);
  packFilters(before->constants, settings->target->lanes, &s);
  *summary = summarizeWinograd(before->arena, &s);

  int threads = threadsFor(settings, summary);
  s.blockTiles = chooseBlockTiles(settings->target->costs, &s);
  s.splitsPanels = sharesPanels(&s, threads);
  if (!s.splitsPanels)
    s.blockTiles = smaller(s.blockTiles, ceilDivide(s.tiling.rows.count, threads));
  int64_t patches = s.blockTiles * s.tiling.rows.width;
  s.transformedPlane = planeSize(patches * product->window.channels);
  s.productPlane = planeSize(patches * s.tiling.panels.width);
  return s;
}
