#include "plugin/kernels/schedule/product.h"

#include "plugin/kernels/ir/matrix.h"
#include "plugin/packing/spills.h"
#include <assert.h>
#include <math.h>

// The scratch of a block with cached weights is at most this part of the kernel's tensors.
enum { TensorsPerStage = 5 };

// So many repay reading the weights again.
enum { FewestBlockTiles = 96 };

// For variable rows. A product that typically has more than so many is seldom thin.
enum { MostBlockTiles = 1024, MostRowsOfThinProducts = 2048 };

// Each thread reads all of the operand that is not split, so they rather split the larger one.
static const double largerWeightsBias = 0.95, smallerWeightsBias = 1.1;

// Threads with matrices of their own share nothing, which is worth this much imbalance.
static const double matrixImbalance = 1.1;

static bool slideAlong(const Axis *axis, const Layout *layout, ProductSchedule *s) {
  if (isPlainAxis(axis)) {
    appendLayout(&s->rowStarts, layout);
    return true;
  }
  Size stride = innermostDigit(layout).stride;
  appendDigit(&s->rowStarts, axis->outputs, sizeMul(stride, axis->stride));
  appendDigit(&s->steps, axis->taps, sizeMul(stride, axis->dilation));
  return layout->count <= 1;
}

// Reads an input as a matrix whose rows are the windows. They overlap, but no data is copied.
static bool slideOver(const Layout *input, const Dims *shape, ProductSchedule *s) {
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
  s->run = group > 1 && sameSize(innermost.stride, 1) ? known(innermost.size) : 1;
  if (s->run > 1) {
    s->steps.count--;
    appendDigit(&s->steps, ceilDivide(s->run, group), group);
  }
}

// A tile of so few rows waits for its weights, and has the time to widen integers in registers.
static bool isThin(const ProductSchedule *s) { return atMost(s->rows, 2); }

static bool roundsInput(const ProductSchedule *s) {
  return isFloat(s->product.input.element) && s->microkernel->factor != ElementF32;
}

static bool readsInPlace(ProductSchedule *s) {
  const Window *w = &s->product.window;
  const View *plain = plainView(&s->product.input);
  Dims shape = inputShape(w), padded = paddedShape(w);
  if (!plain || roundsInput(s) || !dimsEqual(&shape, &padded) ||
      !slideOver(&plain->layout, &shape, s))
    return false;
  Digit run = innermostDigit(&s->steps);
  int group = s->microkernel->group;
  return group == 1 || (isThin(s) && sameSize(run.stride, 1) && isMultiple(run.size, group));
}

static bool isPlanar(ProductSchedule *s) {
  const Program *input = &s->product.input;
  Dims shape = inputShape(&s->product.window);
  Size *strides = s->planeStrides;
  return plainView(input) && s->microkernel->factor == ElementF32 &&
         axisStrides(&plainView(input)->layout, &shape, strides) && !sameSize(shape.sizes[2], 1) &&
         sameSize(strides[2], 1) && !sameSize(strides[3], 1);
}

// Steps through the whole padded input, of which the scratch holds a part.
static void stageInput(ProductSchedule *s) {
  Dims shape = paddedShape(&s->product.window);
  Layout layout = stridedLayout(countOf(&shape), 1);
  s->staging = isPlanar(s) ? StagedPlanes : StagedPixels;
  if (s->staging == StagedPlanes) {
    Size width = shape.sizes[2], channels = shape.sizes[3];
    layout = stridedLayout(sizeMul(shape.sizes[0], shape.sizes[1]), sizeMul(width, channels));
    appendDigit(&layout, width, 1);
    appendDigit(&layout, channels, width);
  }
  if (s->quantizesInput) {
    layout = stridedLayout(sizeDiv(countOf(&shape), ScaleBlock), stagedBlockElements(s));
    appendDigit(&layout, ScaleBlock, 1);
  } else if (isHalf(s->microkernel->factor)) {
    layout = stridedLayout(sizeMul(shape.sizes[0], sizeMul(shape.sizes[1], shape.sizes[2])),
                           stagedPixelElements(s, &s->product.window));
    appendDigit(&layout, shape.sizes[3], 1);
  }
  slideOver(&layout, &shape, s);
}

// The most elements that the rows under that many consecutive output pixels take.
static Size stagedCount(const ProductSchedule *s, const Window *w, Size pixels) {
  Size advances = sizeCeil(sizeSub(pixels, 1), w->x.outputs), height = paddedSize(&w->y);
  Size seams = sameSize(w->batch, 1) ? sized(0) : sizeCeil(advances, w->y.outputs);
  Size skipped = sizeMax(sizeSub(height, sizeMul(w->y.outputs, w->y.stride)), 0);
  Size rows =
      sizeAdd(sizeAdd(sizeMul(advances, w->y.stride), spanOf(&w->y)), sizeMul(seams, skipped));
  return sizeMul(sizeMin(rows, sizeMul(w->batch, height)),
                 sizeMul(paddedSize(&w->x), stagedPixelElements(s, w)));
}

// A variable run is staged in whole vectors, which may pass its end.
static Size blockCount(const ProductSchedule *s, const Window *w, Size rows, Size tiles) {
  bool withinImageRow = sameSize(s->rows, s->product.window.x.outputs);
  Size pixels = withinImageRow ? sized(1) : sizeMin(sizeMul(tiles, s->tiling.rows.width), rows);
  Size count = stagedCount(s, w, pixels);
  return sizeAdd(count, isKnown(count) ? s->microkernel->group - 1 : CacheLineBytes);
}

// The window at its typical sizes, and for variable rows with room for any block.
static Window typicalWindow(const ProductSchedule *s) {
  Window w = s->product.window;
  Size *sizes[] = {&w.batch, &w.channels, &w.y.size, &w.y.outputs, &w.x.size, &w.x.outputs};
  for (int i = 0; i < COUNT_OF(sizes); i++)
    *sizes[i] = sized(typical(*sizes[i]));
  if (!isKnown(s->rows))
    w.batch = sized(MostBlockTiles * s->tiling.rows.width);
  return w;
}

// From one row to the next, if they lie one after the other with no gaps. Else zero.
static int64_t denseRowBytes(const ProductSchedule *s) {
  Size stride = innermostDigit(&s->rowStarts).stride;
  bool dense = s->staging == InPlace && s->rowStarts.count == 1 && s->steps.count == 1 &&
               isContiguous(&s->steps) && isKnown(layoutSize(&s->steps)) && isKnown(stride) &&
               known(stride) > 0 && atMost(stride, depthOf(&s->product));
  return dense ? known(stride) * elementBytes(s->product.input.element) : 0;
}

// Weights that stay cached allow small blocks, which keep the scratch small beside the tensors.
// Others are read again for each block.
static Size chooseBlockTiles(const Costs *costs, const ProductSchedule *s, int64_t weightBytes) {
  const Product *p = &s->product;
  Size tiles = s->tiling.rows.count;
  if (s->staging == InPlace) {
    int64_t tileBytes =
        typical(sizeMul(depthOf(p), s->tiling.rows.width)) * elementBytes(p->input.element);
    bool rereads = !atMost(s->tiling.panels.count, s->groupPanels) && s->packed.buffer;
    return rereads ? evenLength(tiles,
                                sized(larger(FewestBlockTiles, costs->inputBlockBytes / tileBytes)))
                   : tiles;
  }
  int64_t tensors = (typical(p->input.size) * elementBytes(p->input.element)) +
                    (typical(p->tail.program.size) * elementBytes(p->tail.program.element));
  bool cached = readsPacked(s) && weightBytes <= costs->cachedWeightBytes;
  int64_t budget =
      cached ? smaller(costs->smallStageBytes, tensors / TensorsPerStage) : costs->largeStageBytes;
  Window w = typicalWindow(s);
  Size rows = isKnown(s->rows) ? s->rows : outputPixels(&w);
  // Each block stages a whole window's rows, and a dilated window has many to spread the cost of.
  int64_t fewest = typical(blockCount(s, &w, rows, sized(1))) * (w.y.dilation > 1 ? 2 : 1);
  int64_t room = larger(budget / elementBytes(s->microkernel->factor), fewest);
  int64_t most = 1, limit = isKnown(tiles) ? known(tiles) : MostBlockTiles;
  while (most < limit && typical(blockCount(s, &w, rows, sized(most + 1))) <= room)
    most++;
  // A block stages whole rows of the image, however wide that turns out to be.
  Size imageRow = sizeCeil(p->window.x.outputs, s->tiling.rows.width);
  return evenLength(tiles, isKnown(imageRow) ? sized(most) : sizeMax(imageRow, most));
}

// Weights that are the same for the whole batch make it one matrix.
View distinctWeights(const Product *p) {
  View weights = p->weights;
  Layout batch, one;
  if (splitLayout(&weights.layout, weightCount(p), &batch, &one) && batch.count == 1 &&
      sameSize(batch.digits[0].stride, 0))
    weights.layout = one;
  return weights;
}

static Size countWeightSets(const Product *p) {
  View weights = distinctWeights(p);
  return sizeDiv(layoutSize(&weights.layout), weightCount(p));
}

bool packsAtCompileTime(const Product *p) {
  View weights = distinctWeights(p);
  return isConstant(&weights) && sameSize(countWeightSets(p), 1);
}

Size countMatrices(const Product *p, bool byImageRow) {
  return byImageRow ? sizeMul(p->window.batch, p->window.y.outputs) : countWeightSets(p);
}

static int64_t factorZeroOf(const Microkernel *microkernel, const Product *p) {
  if (microkernel->inputForm == InputUnsigned)
    return -(INT64_C(1) << ((8 * elementBytes(microkernel->input)) - 1));
  return microkernel->inputForm == InputCentred ? p->inputZero : 0;
}

// A thin product's weights stay as narrow as the model has them.
static Element packedElement(const ProductSchedule *s) {
  const Microkernel *microkernel = s->microkernel;
  return isThin(s) && s->product.weightZero == 0 && !s->quantizesInput ? microkernel->weights
                                                                       : microkernel->factor;
}

static void packWeights(Constants *constants, int64_t lanes, const Narrow *narrow,
                        ProductSchedule *s) {
  const Product *p = &s->product;
  Panels panels = {known(p->columns), s->packedWidth, lanes, s->microkernel->group, s->run};
  if (narrow) {
    s->narrow = narrowPanels(constants, narrow, &panels);
    s->packed = s->narrow.words;
    return;
  }
  int64_t columns = roundUp(panels.columns, lanes);
  Recipe packed = {RecipePanels, .source = p->weights, .zero = p->weightZero,
                   .factor = s->microkernel->saturates, .panels = panels};
  int64_t spills = s->microkernel->saturates ? countSpills(&p->weights, &panels) : 0;
  if (spills > 0)
    s->spills =
        constantFrom(constants, &(Recipe){RecipeSpills, .source = p->weights, .panels = panels},
                     ElementI32, spillAt(&panels, spills));
  s->packed =
      constantFrom(constants, &packed, packedElement(s), columns * known(s->columnElements));
  // Where zero is not zero as a factor, each sum holds that many times its column's weights.
  Recipe sums = {RecipeColumnSums, .source = p->weights, .factor = -paddingOf(s),
                 .panels = {.columns = panels.columns}};
  if (sums.factor != 0)
    s->offsets = constantFrom(constants, &sums, s->microkernel->sum, columns);
}

// Widening into scratch pays once several tiles share it.
static bool canWidenInRegisters(const ProductSchedule *s) {
  Layout blocks, steps;
  return s->narrow.bits &&
         splitLayout(&s->steps, sized(ScaleBlock / s->microkernel->group), &blocks, &steps) &&
         steps.count == 1;
}

static void chooseBlocks(const Costs *costs, ProductSchedule *s) {
  const Cut *panels = &s->tiling.panels;
  int64_t columnBytes = typical(s->columnElements) * elementBytes(packedElement(s));
  int64_t weightBytes = columnBytes * typical(s->product.columns);
  int64_t fitting = larger(1, costs->panelGroupBytes / (columnBytes * panels->width));
  s->groupPanels = cutEvenly(panels->count, fitting).width;
  s->blockTiles = chooseBlockTiles(costs, s, weightBytes);
  if (s->staging != InPlace)
    s->stagedElements = blockCount(s, &s->product.window, s->rows, s->blockTiles);
  s->fetchesPanels = s->packed.buffer && weightBytes > costs->timelyWeightBytes && !isThin(s) &&
                     !s->widensInRegisters && !atMost(panels->count, s->groupPanels);
}

// Rows come from afar if another thread wrote them, or if they are too many for the cache.
static bool fetchesRows(const Costs *costs, const ProductSchedule *s, int threads) {
  int64_t bytes = denseRowBytes(s);
  return bytes > 0 && !atMost(s->tiling.rows.count, 1) &&
         (threads > 1 ||
          (bytes <= costs->fetchedRowBytes && bytes * typical(s->rows) > costs->cachedInputBytes));
}

// Threads share whatever keeps them evenly busy.
static Split chooseSplit(const ProductSchedule *s, int threads) {
  double byTiles = busiestShare(s->tiling.rows.count, threads);
  double byPanels =
      busiestShare(s->tiling.panels.count, threads) *
      (typical(s->product.columns) > typical(s->rows) ? largerWeightsBias : smallerWeightsBias);
  if (typical(s->matrices) > 1 &&
      busiestShare(s->matrices, threads) <= matrixImbalance * fmin(byTiles, byPanels))
    return SplitMatrices;
  return byTiles <= byPanels ? SplitTiles : SplitPanels;
}

// Variable rows that are too few for the tiles get lower ones, which make up for it in width.
static void addThinner(const Target *target, Arena *arena, bool oftenThin, ProductSchedule *s) {
  for (int64_t height = oftenThin ? 2 : 1; height > 0; height--) {
    const Cut *rows = &s->tiling.rows;
    if (!rows->overlaps || atMost(rows->narrowWidth, s->rows) || rows->narrowWidth <= 1)
      return;
    if (height >= rows->narrowWidth)
      continue;
    ProductSchedule *thin = ARENA_NEW(arena, ProductSchedule, 1);
    *thin = *s;
    thin->widensInRegisters = canWidenInRegisters(s);
    int64_t panels = MaxTileVectors / height * target->lanes / s->packedWidth;
    thin->tiling.panels =
        cutInto(s->product.columns,
                s->packedWidth * (oftenThin && readsPacked(thin) ? larger(panels, 1) : 1));
    thin->tiling.rows =
        (Cut){s->rows, sizeCeil(s->rows, height), sized(0), height, height, .overlaps = height > 1};
    chooseBlocks(target->costs, thin);
    thin->groupPanels = 1;
    thin->fetchesPanels = thin->fetchesRows = false;
    thin->split = s->split == SplitMatrices ? SplitMatrices : SplitPanels;
    s->thinner = thin;
    s = thin;
  }
}

ProductSchedule scheduleProduct(const Settings *settings, Constants *constants,
                                const Product *product, bool byImageRow, const Form *form,
                                int threads) {
  const Target *target = settings->target;
  ProductSchedule s = {.product = *product, .microkernel = form->microkernel};
  s.quantizesInput = isFloat(product->input.element) && !isFloat(s.microkernel->sum);
  Window *w = &s.product.window;
  s.product.weights = distinctWeights(product);
  s.factorZero = factorZeroOf(s.microkernel, product);
  s.matrices = countMatrices(product, byImageRow);
  s.rows = sizeDiv(outputPixels(w), s.matrices);
  if (isPlainAxis(&w->y) && isPlainAxis(&w->x))
    *w = (Window){sized(1), w->channels, plainAxis(outputPixels(w)), plainAxis(sized(1))};
  if (!readsInPlace(&s))
    stageInput(&s);
  groupSteps(&s);
  s.tiling = tilingOf(target, s.microkernel, s.rows, product->columns, form->vectors);
  s.packedWidth = s.tiling.panels.width;
  s.columnElements = sizeMul(layoutSize(&s.steps), s.microkernel->group);
  if (packsAtCompileTime(product))
    packWeights(constants, target->lanes, form->narrow, &s);
  s.widensInRegisters = atMost(s.tiling.rows.count, 1) && canWidenInRegisters(&s);
  assert(s.packed.buffer || isFloat(product->input.element));
  chooseBlocks(target->costs, &s);
  s.split = chooseSplit(&s, threads);
  s.fetchesRows = fetchesRows(target->costs, &s, threads);
  bool oftenThin = sameSize(w->x.size, 1) && typical(s.rows) <= MostRowsOfThinProducts;
  addThinner(target, constants->arena, oftenThin && !byImageRow, &s);
  return s;
}
