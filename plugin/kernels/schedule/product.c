#include "plugin/kernels/schedule/product.h"

#include <assert.h>
#include <math.h>

// The scratch of a block with cached weights is at most this part of the kernel's tensors.
enum { TensorsPerStage = 5 };

// Each thread reads all of the operand that is not split, so they rather split the larger one.
static const double largerWeightsBias = 0.95, smallerWeightsBias = 1.1;

// Threads with matrices of their own share nothing, which is worth this much imbalance.
static const double matrixImbalance = 1.1;

static bool slideAlong(const Axis *axis, const Layout *layout, ProductSchedule *s) {
  if (isPlainAxis(axis)) {
    appendLayout(&s->rowStarts, layout);
    return true;
  }
  int64_t stride = innermostDigit(layout).stride;
  appendDigit(&s->rowStarts, axis->outputs, axis->stride * stride);
  appendDigit(&s->steps, axis->taps, axis->dilation * stride);
  return layout->count <= 1;
}

// Reads an input as a matrix whose rows are the windows. They overlap, but no data is copied.
static bool slideOver(const Layout *input, const Shape *shape, ProductSchedule *s) {
  const Window *w = &s->product.window;
  Layout axes[4];
  if (!splitAxes(input, shape, axes))
    return false;
  s->rowStarts = axes[0];
  s->steps = (Layout){0};
  if (!slideAlong(&w->y, &axes[1], s) || !slideAlong(&w->x, &axes[2], s))
    return false;
  appendLayout(&s->steps, &axes[3]);
  return true;
}

// A run's last step may take too many elements, which meet weights of zero.
static void groupSteps(ProductSchedule *s) {
  int group = s->microkernel->group;
  Digit innermost = innermostDigit(&s->steps);
  s->run = group > 1 && innermost.stride == 1 ? innermost.size : 1;
  if (s->run > 1) {
    s->steps.count--;
    appendDigit(&s->steps, ceilDivide(s->run, group), group);
  }
}

// A tile of so few rows waits for its weights, and has the time to widen integers in registers.
static bool isThin(const ProductSchedule *s) { return s->rows <= 2; }

static bool readsInPlace(ProductSchedule *s) {
  const Window *w = &s->product.window;
  const View *plain = plainView(&s->product.input);
  Shape shape = inputShape(w), padded = paddedShape(w);
  if (!plain || !shapesEqual(&shape, &padded) || !slideOver(&plain->layout, &shape, s))
    return false;
  Digit run = innermostDigit(&s->steps);
  int group = s->microkernel->group;
  return group == 1 || (isThin(s) && run.stride == 1 && run.size % group == 0);
}

static bool isPlanar(ProductSchedule *s) {
  const Program *input = &s->product.input;
  Shape shape = inputShape(&s->product.window);
  int64_t *strides = s->planeStrides;
  return plainView(input) && isFloat(input->element) &&
         axisStrides(&plainView(input)->layout, &shape, strides) && shape.sizes[2] > 1 &&
         strides[2] == 1 && strides[3] != 1;
}

// Steps through the whole padded input, of which the scratch holds a part.
static void stageInput(ProductSchedule *s) {
  Shape shape = paddedShape(&s->product.window);
  Layout layout = stridedLayout(elementCount(&shape), 1);
  s->staging = isPlanar(s) ? StagedPlanes : StagedPixels;
  if (s->staging == StagedPlanes) {
    int64_t width = shape.sizes[2], channels = shape.sizes[3];
    layout = stridedLayout(shape.sizes[0] * shape.sizes[1], width * channels);
    appendDigit(&layout, width, 1);
    appendDigit(&layout, channels, width);
  }
  slideOver(&layout, &shape, s);
}

// The most elements that the rows under that many consecutive output pixels take.
static int64_t stagedCount(const Window *w, int64_t pixels) {
  int64_t advances = ceilDivide(pixels - 1, w->x.outputs), height = paddedSize(&w->y);
  int64_t seams = w->batch > 1 ? ceilDivide(advances, w->y.outputs) : 0;
  int64_t rows = (advances * w->y.stride) + spanOf(&w->y) +
                 (seams * larger(0, height - (w->y.outputs * w->y.stride)));
  return smaller(rows, w->batch * height) * paddedSize(&w->x) * w->channels;
}

static int64_t blockCount(const ProductSchedule *s, int64_t tiles) {
  const Window *w = &s->product.window;
  bool withinImageRow = s->rows == w->x.outputs;
  int64_t pixels = withinImageRow ? 1 : smaller(tiles * s->tiling.rows.width, s->rows);
  return stagedCount(w, pixels) + s->microkernel->group - 1;
}

// Weights that stay cached allow small blocks, which keep the scratch small beside the tensors.
// Others are read again for each block.
static int64_t chooseBlockTiles(const Costs *costs, const ProductSchedule *s, int64_t weightBytes) {
  const Product *p = &s->product;
  int64_t tiles = s->tiling.rows.count;
  if (s->staging == InPlace)
    return tiles;
  int64_t tensors = (p->input.size * elementBytes(p->input.element)) +
                    (p->tail.program.size * elementBytes(p->tail.program.element));
  bool cached = s->packed.buffer && weightBytes <= costs->cachedWeightBytes;
  int64_t budget =
      cached ? smaller(costs->smallStageBytes, tensors / TensorsPerStage) : costs->largeStageBytes;
  // Each block stages a whole window's rows, and a dilated window has many to spread the cost of.
  int64_t fewest = blockCount(s, 1) * (p->window.y.dilation > 1 ? 2 : 1);
  int64_t room = larger(budget / elementBytes(s->microkernel->factor), fewest);
  int64_t most = 1;
  while (most < tiles && blockCount(s, most + 1) <= room)
    most++;
  return ceilDivide(tiles, ceilDivide(tiles, most));
}

// Weights that are the same for the whole batch make it one matrix.
View distinctWeights(const Product *p) {
  View weights = p->weights;
  Layout batch, one;
  if (splitLayout(&weights.layout, depthOf(p) * p->columns, &batch, &one) && batch.count == 1 &&
      batch.digits[0].stride == 0)
    weights.layout = one;
  return weights;
}

static int64_t countWeightSets(const Product *p) {
  View weights = distinctWeights(p);
  return layoutSize(&weights.layout) / (depthOf(p) * p->columns);
}

bool packsAtCompileTime(const Product *p) {
  return isConstant(&p->weights) && countWeightSets(p) == 1;
}

int64_t countMatrices(const Product *p, bool byImageRow) {
  return byImageRow ? p->window.batch * p->window.y.outputs : countWeightSets(p);
}

const Microkernel *microkernelOf(const Settings *settings, const Product *p) {
  const Microkernel *microkernel =
      findMicrokernel(settings, p->input.element, p->weights.buffer->element, p->weightZero != 0);
  assert(microkernel);
  return microkernel;
}

static int64_t factorZeroOf(const Microkernel *microkernel, const Product *p) {
  if (microkernel->inputForm == InputUnsigned)
    return -(INT64_C(1) << ((8 * elementBytes(microkernel->input)) - 1));
  return microkernel->inputForm == InputCentred ? p->inputZero : 0;
}

// A thin product's weights stay as narrow as the model has them.
static Element packedElement(const ProductSchedule *s) {
  const Microkernel *microkernel = s->microkernel;
  return isThin(s) && s->product.weightZero == 0 ? microkernel->weights : microkernel->factor;
}

static void packWeights(Constants *constants, int64_t lanes, ProductSchedule *s) {
  const Product *p = &s->product;
  Panels panels = {p->columns, s->tiling.panels.width, lanes, s->microkernel->group, s->run};
  int64_t columns = roundUp(p->columns, lanes);
  Recipe packed = {RecipePanels, .source = p->weights, .zero = p->weightZero, .panels = panels};
  s->packed = constantFrom(constants, &packed, packedElement(s), columns * s->columnElements);
  // Where zero is not zero as a factor, each sum holds that many times its column's weights.
  Recipe sums = {RecipeColumnSums, .source = p->weights, .factor = -paddingOf(s),
                 .panels = {.columns = p->columns}};
  if (sums.factor != 0)
    s->offsets = constantFrom(constants, &sums, s->microkernel->sum, columns);
}

static void chooseBlocks(const Costs *costs, ProductSchedule *s) {
  const Cut *panels = &s->tiling.panels;
  int64_t columnBytes = s->columnElements * elementBytes(packedElement(s));
  int64_t weightBytes = columnBytes * s->product.columns;
  int64_t fitting = larger(1, costs->panelGroupBytes / (columnBytes * panels->width));
  s->groupPanels = cutEvenly(panels->count, fitting).width;
  s->blockTiles = chooseBlockTiles(costs, s, weightBytes);
  s->stagedElements = s->staging == InPlace ? 0 : blockCount(s, s->blockTiles);
  s->fetchesPanels = s->packed.buffer && weightBytes > costs->timelyWeightBytes &&
                     s->blockTiles > 1 && s->groupPanels < panels->count;
}

// Threads share whatever keeps them evenly busy.
static Split chooseSplit(const ProductSchedule *s, int threads) {
  double byTiles = busiestShare(s->tiling.rows.count, threads);
  double byPanels = busiestShare(s->tiling.panels.count, threads) *
                    (s->product.columns > s->rows ? largerWeightsBias : smallerWeightsBias);
  if (s->matrices > 1 &&
      busiestShare(s->matrices, threads) <= matrixImbalance * fmin(byTiles, byPanels))
    return SplitMatrices;
  return byTiles <= byPanels ? SplitTiles : SplitPanels;
}

ProductSchedule scheduleProduct(const Settings *settings, Constants *constants,
                                const Product *product, bool byImageRow, int vectors, int threads) {
  const Target *target = settings->target;
  ProductSchedule s = {.product = *product, .microkernel = microkernelOf(settings, product)};
  Window *w = &s.product.window;
  s.product.weights = distinctWeights(product);
  s.factorZero = factorZeroOf(s.microkernel, product);
  s.matrices = countMatrices(product, byImageRow);
  s.rows = outputPixels(w) / s.matrices;
  if (isPlainAxis(&w->y) && isPlainAxis(&w->x))
    *w = (Window){1, w->channels, plainAxis(outputPixels(w)), plainAxis(1)};
  if (!readsInPlace(&s))
    stageInput(&s);
  groupSteps(&s);
  s.tiling = tilingOf(target, s.microkernel, s.rows, product->columns, vectors);
  s.columnElements = layoutSize(&s.steps) * s.microkernel->group;
  if (packsAtCompileTime(product))
    packWeights(constants, target->lanes, &s);
  assert(s.packed.buffer || isFloat(product->input.element));
  chooseBlocks(target->costs, &s);
  s.split = chooseSplit(&s, threads);
  return s;
}
