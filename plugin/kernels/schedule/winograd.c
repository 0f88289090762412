#include "plugin/kernels/schedule/winograd.h"

#include "plugin/kernels/ir/matrix.h"
#include "plugin/kernels/schedule/product.h"
#include "plugin/packing/toomcook.h"
#include <math.h>

// The scratch is at most this part of the kernel's tensors, or this many fifths of the weights.
enum { TensorsPerBlock = 6, WeightFifthsPerBlock = 2 };

// With this many columns for each patch, the weights matter more than the inputs.
enum { ColumnsPerPatch = 4 };

// Integers need a factor that is wider than their bytes.
const Microkernel *winogradMicrokernel(const Settings *settings, const Product *p) {
  return findMicrokernel(settings, p->input.element, p->input.element,
                         isFloat(p->input.element) ? WeightsAsTheyAre : WeightsWidened);
}

bool allowsWinograd(const Settings *settings, const Product *p) {
  if (p->kind != OpConv2d || !isConstant(&p->weights) || !suitsWinograd(&p->window, p->columns))
    return false;
  if (isFloat(p->input.element))
    return !settings->strict && p->rounding != RoundsToBlocks;
  return p->weightZero == 0 && isMultiple(p->window.channels, 2) &&
         intrinsicFor(winogradMicrokernel(settings, p), settings->target->lanes);
}

// Whatever the input and its zero point are.
static double largestSum(const Product *p) {
  int64_t columns = known(p->columns);
  double largest = 0, values[MostRead];
  for (int64_t first = 0; first < columns; first += MostRead) {
    Strip strip = stripOf(&p->weights, columns, first, smaller(MostRead, columns - first));
    double sums[MostRead] = {0};
    for (int64_t row = 0; row < known(depthOf(p)); row++) {
      readStrip(&strip, row, values);
      for (int i = 0; i < strip.count; i++)
        sums[i] += fabs(values[i]);
    }
    for (int i = 0; i < strip.count; i++)
      largest = fmax(largest, sums[i]);
  }
  return UINT8_MAX * largest;
}

// The taps of floats can be recovered only from finite points.
int mostSafeOutputs(const Product *p) {
  if (isFloat(p->input.element))
    return staysWithin(&p->weights, 0x1p120) ? MaxOutputs : 0;
  double largest = largestSum(p);
  int outputs = MaxOutputs;
  while (outputs > 0 && ldexp(largest, gainBits((Points){outputs, true})) > INT32_MAX)
    outputs -= 2;
  return outputs;
}

Size countPatches(const Window *w, int outputs) {
  return sizeMul(w->batch,
                 sizeMul(sizeCeil(w->y.outputs, outputs), sizeCeil(w->x.outputs, outputs)));
}

static int64_t paddedColumns(const Target *target, const Product *p) {
  return roundUp(typical(p->columns), target->lanes);
}

static int64_t winogradElements(const Target *target, const Product *p, int outputs) {
  return paddedColumns(target, p) * known(p->window.channels) * patchPoints(outputs);
}

int64_t winogradBytes(const Target *target, const Product *p, int outputs) {
  if (!isFloat(p->input.element))
    return winogradElements(target, p, outputs) * elementBytes(ElementI16);
  return (winogradElements(target, p, outputs) * elementBytes(ElementF32)) +
         (known(p->window.channels) * known(p->columns) * elementBytes(ElementI32));
}

// Arithmetic and the first reading of the weights from memory overlap, but not wholly.
static double overlapped(const Costs *costs, double arithmetic, double weightBytes) {
  double memory = weightBytes / costs->memoryBytesPerCycle;
  return fmax(arithmetic, memory) + (costs->unhiddenShare * fmin(arithmetic, memory));
}

double winogradCycles(const Target *target, const Microkernel *microkernel, const Product *p,
                      int outputs) {
  const Costs *costs = target->costs;
  double in = (double)known(p->window.channels), points = patchPoints(outputs);
  double out = (double)paddedColumns(target, p);
  double rows =
      fmax((double)typical(countPatches(&p->window, outputs)), costs->multiplyAddLatencyCycles);
  double point = (in * out / costs->multiplyAddsPerCycle / microkernel->group) +
                 (costs->transformCycles * ((in / microkernel->group) + out));
  return overlapped(costs, points * rows * point / target->lanes,
                    points * in * out * elementBytes(microkernel->factor));
}

double directCycles(const Target *target, const Microkernel *microkernel, const Product *p) {
  double weights = (double)(typical(depthOf(p)) * paddedColumns(target, p));
  double steps = weights * (double)typical(outputPixels(&p->window)) / microkernel->group *
                 (microkernel->saturates ? target->costs->twoStageDotSteps : 1);
  return overlapped(target->costs, steps / target->costs->multiplyAddsPerCycle / target->lanes,
                    weights * elementBytes(microkernel->factor));
}

// The scratch stays small beside the tensors, unless that means reading large weights often.
static int64_t mostBlockTiles(const Costs *costs, const WinogradSchedule *s) {
  const Product *p = s->product;
  int64_t bytes = elementBytes(s->microkernel->factor),
          patchBytes = s->points * s->channels * bytes;
  int64_t tensors = (typical(p->input.size) + typical(p->tail.program.size)) * bytes;
  int64_t budget =
      larger(smaller(costs->smallPatchBytes, tensors / TensorsPerBlock),
             smaller(costs->largePatchBytes, patchBytes * s->columns * WeightFifthsPerBlock / 5));
  return larger(1, budget / (patchBytes * s->tiling.rows.width));
}

// With few patches, threads split the panels, so that each reads only its part of the weights.
// Each then transforms all inputs, which is faster than fetching them from another core's cache.
static bool sharesPanels(const WinogradSchedule *s, int threads) {
  Size tiles = s->tiling.rows.count;
  return typical(s->blockTiles) == typical(tiles) &&
         busiestShare(s->tiling.panels.count, threads) <= busiestShare(tiles, threads) &&
         s->columns > ColumnsPerPatch * typical(s->patches);
}

// An odd number of cache lines, so that the points of a patch do not compete for one cache set.
static int64_t planeSize(int64_t elements, Element element) {
  int64_t line = CacheLineBytes / elementBytes(element);
  return (ceilDivide(elements, line) | 1) * line;
}

static void packFilters(Constants *constants, const Target *target, WinogradSchedule *s) {
  const Product *p = s->product;
  Recipe recipe = {
      RecipeWinograd, .source = p->weights, .outputs = s->outputs,
      .panels = {s->columns, s->tiling.panels.width, target->lanes, s->microkernel->group, 1}};
  s->packed = constantFrom(constants, &recipe, s->microkernel->factor,
                           winogradElements(target, p, s->outputs));
  Recipe signs = {RecipeTapSigns, .source = p->weights, .panels.columns = s->columns};
  if (isFloat(p->input.element))
    s->signs = constantFrom(constants, &signs, ElementI32, s->channels * s->columns);
  s->zeros = constantFrom(constants, &(Recipe){RecipeUniform, .value = (double)p->inputZero},
                          p->input.element, s->channels);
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
                                  const Product *product, int outputs, int vectors,
                                  Summary *summary) {
  WinogradSchedule s = {.product = product,
                        .microkernel = winogradMicrokernel(settings, product),
                        .channels = known(product->window.channels),
                        .columns = known(product->columns),
                        .outputs = outputs,
                        .points = patchPoints(outputs),
                        .down = sizeCeil(product->window.y.outputs, outputs),
                        .across = sizeCeil(product->window.x.outputs, outputs),
                        .patches = countPatches(&product->window, outputs)};
  s.tiling = tilingOf(settings->target, s.microkernel, s.patches, product->columns, vectors);
  s.tiling.rows.overlaps = false; // tiles work on scratch, so they may pass the last patch
  Dims shape = inputShape(&product->window);
  s.input = materializeRows(before, &product->input, &shape, s.strides);
  packFilters(before->constants, settings->target, &s);
  *summary = summarizeWinograd(before->arena, &s);

  int threads = threadsFor(settings, summary);
  int64_t most = mostBlockTiles(settings->target->costs, &s);
  s.blockTiles = evenLength(s.tiling.rows.count, sized(most));
  s.splitsPanels = sharesPanels(&s, threads);
  if (!s.splitsPanels && threads > 1)
    s.blockTiles = sizeMin(s.blockTiles, sizeCeil(s.tiling.rows.count, threads));
  int64_t patches = (isKnown(s.blockTiles) ? known(s.blockTiles) : most) * s.tiling.rows.width;
  s.transformedPlane = planeSize(patches * s.channels, s.microkernel->factor);
  s.productPlane = planeSize(patches * s.tiling.panels.width, s.microkernel->sum);
  return s;
}
