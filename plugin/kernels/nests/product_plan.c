#include "plugin/kernels/nests/product_plan.h"

#include "plugin/kernels/nests/stage.h"

enum {
  GroupBytes = 128 << 10,
  CachedWeightBytes = 256 << 10,
  SmallStageBytes = 64 << 10,
  LargeStageBytes = 640 << 10,
};

static bool slideAlong(const Axis *axis, const Layout *layout, ProductPlan *plan) {
  if (isPlainAxis(axis)) {
    appendLayout(&plan->rowStarts, layout);
    return true;
  }
  int64_t stride = innermostDigit(layout).stride;
  appendDigit(&plan->rowStarts, axis->outputs, axis->stride * stride);
  appendDigit(&plan->steps, axis->taps, axis->dilation * stride);
  return layout->count <= 1;
}

// Reads an input as a matrix whose rows are the windows. They overlap, but no data is copied.
static bool slideOver(const Layout *input, const Shape *shape, ProductPlan *plan) {
  const Window *w = &plan->product.window;
  Layout axes[4];
  if (!splitAxes(input, shape, axes))
    return false;
  plan->rowStarts = axes[0];
  plan->steps = (Layout){0};
  if (!slideAlong(&w->y, &axes[1], plan) || !slideAlong(&w->x, &axes[2], plan))
    return false;
  appendLayout(&plan->steps, &axes[3]);
  return true;
}

// A run's last step may take too many elements, which meet weights of zero.
static void groupSteps(ProductPlan *plan) {
  int group = factorsPerStep(plan->product.factor);
  Digit innermost = innermostDigit(&plan->steps);
  plan->run = group > 1 && innermost.stride == 1 ? innermost.size : 1;
  if (plan->run > 1) {
    plan->steps.count--;
    appendDigit(&plan->steps, ceilDivide(plan->run, group), group);
  }
}

// A tile of so few rows waits for its weights, and has the time to widen integers in registers.
static bool isThin(const ProductPlan *plan) { return plan->rows <= 2; }

static bool readsInPlace(ProductPlan *plan) {
  const Window *w = &plan->product.window;
  const View *plain = plainView(&plan->product.input);
  Shape shape = inputShape(w), padded = stagedShape(w);
  if (!plain || !shapesEqual(&shape, &padded) || !slideOver(&plain->layout, &shape, plan))
    return false;
  Digit run = innermostDigit(&plan->steps);
  int group = factorsPerStep(plan->product.factor);
  return group == 1 || (isThin(plan) && run.stride == 1 && run.size % group == 0);
}

static void planInput(ProductPlan *plan) {
  plan->staged = !readsInPlace(plan);
  if (plan->staged) {
    Layout layout = stagedLayout(&plan->product);
    Shape shape = stagedShape(&plan->product.window);
    slideOver(&layout, &shape, plan);
  }
  groupSteps(plan);
}

static int64_t paddedColumns(const Site *site, int64_t columns) {
  return roundUp(columns, site->settings->target->lanes);
}

static void putWeight(void *data, Element element, int64_t index, double value) {
  if (element == ElementF32)
    ((float *)data)[index] = (float)value;
  else if (element == ElementI16)
    ((int16_t *)data)[index] = (int16_t)value;
  else
    ((int8_t *)data)[index] = (int8_t)value;
}

static Element packedElement(const ProductPlan *plan) {
  const Product *p = &plan->product;
  return p->factor == ElementI16 && isThin(plan) && p->weightZero == 0 ? ElementI8 : p->factor;
}

// To [panel][step][column][the elements of a step].
static View packWeights(const Site *site, const ProductPlan *plan) {
  const Product *p = &plan->product;
  int64_t group = factorsPerStep(p->factor), width = plan->tiling.panels.width;
  Element element = packedElement(plan);
  void *data = NULL;
  View packed = newConstant(site->arena, site->at.context, element,
                            paddedColumns(site, p->columns) * plan->columnElements, &data);
  for (int64_t first = 0; first < p->columns; first += width) {
    int64_t columns = smaller(width, p->columns - first), padded = paddedColumns(site, columns);
    for (int64_t k = 0; k < depthOf(p); k++) {
      int64_t slot = (k / plan->run * roundUp(plan->run, group)) + (k % plan->run);
      int64_t start =
          (first * plan->columnElements) + (slot / group * padded * group) + (slot % group);
      for (int64_t n = 0; n < columns; n++)
        putWeight(data, element, start + (n * group),
                  constantAt(&p->weights, (k * p->columns) + first + n) - (double)p->weightZero);
    }
  }
  return packed;
}

// Zero is not zero as an unsigned byte, so each sum holds that many times its column's weights.
static View cancelPadding(const Site *site, const Product *p) {
  void *data = NULL;
  View offsets = newConstant(site->arena, site->at.context, ElementI32,
                             paddedColumns(site, p->columns), &data);
  for (int64_t i = 0; i < depthOf(p) * p->columns; i++)
    ((uint32_t *)data)[i % p->columns] -=
        (uint32_t)(paddingOf(p) * (int64_t)constantAt(&p->weights, i));
  return offsets;
}

int64_t blockCount(const ProductPlan *plan, int64_t tiles) {
  const Window *w = &plan->product.window;
  bool withinImageRow = plan->rows == w->x.outputs;
  int64_t pixels = withinImageRow ? 1 : smaller(tiles * plan->tiling.rows.width, plan->rows);
  return stagedCount(w, pixels) + factorsPerStep(plan->product.factor) - 1;
}

// Weights that stay cached allow small blocks, which keep the scratch small beside the tensors.
// Others are read again for each block.
static int64_t chooseBlockTiles(const ProductPlan *plan) {
  const Product *p = &plan->product;
  int64_t tiles = plan->tiling.rows.count;
  if (!plan->staged)
    return tiles;
  int64_t tensors = (p->input.size * elementBytes(p->input.element)) +
                    (plan->tail->program.size * elementBytes(plan->tail->program.element));
  bool cached = plan->packed.buffer && plan->weightBytes <= CachedWeightBytes;
  int64_t budget = cached ? smaller(SmallStageBytes, tensors / 5) : LargeStageBytes;
  // Each block stages a whole window's rows, and a dilated window has many to spread the cost of.
  int64_t fewest = blockCount(plan, 1) * (p->window.y.dilation > 1 ? 2 : 1);
  int64_t room = larger(budget / elementBytes(p->factor), fewest);
  int64_t most = 1;
  while (most < tiles && blockCount(plan, most + 1) <= room)
    most++;
  return ceilDivide(tiles, ceilDivide(tiles, most));
}

// Constant weights that are the same for the whole batch make it one matrix.
static int64_t countWeightSets(Product *p) {
  Layout batch, one;
  int64_t size = depthOf(p) * p->columns;
  if (splitLayout(&p->weights.layout, size, &batch, &one) && batch.count == 1 &&
      batch.digits[0].stride == 0)
    p->weights.layout = one;
  return layoutSize(&p->weights.layout) / size;
}

// Bytes go four to a step, the input's as unsigned ones. Less a zero point, weights need 16 bits.
static void chooseFactors(const Settings *settings, Product *p) {
  bool bytes = settings->intrinsics && settings->target->quadDot && p->weightZero == 0;
  p->factor = isFloat(p->input.element) || bytes ? p->input.element : ElementI16;
  p->factorZero = p->factor == ElementI8 ? INT8_MIN : p->inputZero;
}

ProductPlan planProduct(const Site *site, const Product *product, const Tail *tail,
                        bool byImageRow) {
  ProductPlan plan = {.product = *product, .tail = tail};
  chooseFactors(site->settings, &plan.product);
  Element factor = plan.product.factor;
  Window *w = &plan.product.window;
  int64_t weightSets = countWeightSets(&plan.product);
  plan.matrices = byImageRow ? w->batch * w->y.outputs : weightSets;
  plan.rows = outputPixels(w) / plan.matrices;
  if (isPlainAxis(&w->y) && isPlainAxis(&w->x))
    *w = (Window){1, w->channels, plainAxis(outputPixels(w)), plainAxis(1)};
  planInput(&plan);
  plan.tiling = chooseTiling(site->settings->target, plan.rows, product->columns, factor);
  plan.columnElements = layoutSize(&plan.steps) * factorsPerStep(factor);
  plan.weightBytes = plan.columnElements * product->columns * elementBytes(packedElement(&plan));
  if (isConstant(&product->weights) && weightSets == 1)
    plan.packed = packWeights(site, &plan);
  if (paddingOf(&plan.product) != 0)
    plan.offsets = cancelPadding(site, &plan.product);
  int64_t panelBytes =
      plan.columnElements * plan.tiling.panels.width * elementBytes(packedElement(&plan));
  int64_t panels = plan.tiling.panels.count;
  plan.groupPanels = ceilDivide(panels, ceilDivide(panels, larger(1, GroupBytes / panelBytes)));
  plan.blockTiles = chooseBlockTiles(&plan);
  return plan;
}
