// The loops of Winograd's algorithm, as schedule/winograd.h describes it.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/nests/tile.h"
#include "plugin/kernels/nests/toomcook.h"
#include <float.h>
#include <math.h>

typedef struct {
  Address transformed, products, patch;
} Room;

// A patch's first output pixel.
typedef struct {
  Index image, y, x;
} Corner;

static Corner cornerOf(Emitter *e, const WinogradSchedule *s, Index patch) {
  Index row = quotient(e, patch, s->across);
  Corner corner;
  corner.image = quotient(e, row, s->down);
  corner.y = times(e, modulo(e, row, s->down), s->outputs);
  corner.x = times(e, modulo(e, patch, s->across), s->outputs);
  return corner;
}

static MlirValue within(Emitter *e, Index position, const Axis *axis) {
  MlirValue value = indexValue(e, position);
  return compareInts(e, IntBelowUnsigned, value, indexValue(e, fixed(axis->size)));
}

// The channels of an input pixel near a corner, or zeros if that is padding.
static Address pixelAt(Emitter *e, const WinogradSchedule *s, const Corner *corner, Index down,
                       Index right) {
  const Window *w = &s->product->window;
  Index y = shifted(plus(e, corner->y, down), -w->y.before);
  Index x = shifted(plus(e, corner->x, right), -w->x.before);
  Address pixel = advance(e, viewAddress(e, &s->input), times(e, corner->image, s->strides[0]));
  pixel = advance(e, pixel, times(e, y, s->strides[1]));
  MlirValue pointer = pointerTo(e, advance(e, pixel, times(e, x, s->strides[2])));
  MlirValue insideRow = within(e, y, &w->y);
  MlirValue inside = binary(e, "arith.andi", insideRow, within(e, x, &w->x));
  return addressOf(choose(e, inside, pointer, viewAddress(e, &s->zeros).base), pixel.element);
}

static MlirValue loadCentred(Emitter *e, const WinogradSchedule *s, Address address, int lanes) {
  MlirValue value = load(e, address, lanes);
  if (isFloat(address.element))
    return value;
  return withInteger(e, "arith.subi", resizeInteger(e, value, s->microkernel->factor),
                     s->product->inputZero);
}

static void transformPatch(Emitter *e, const WinogradSchedule *s, const Room *room, Index patch,
                           Index slot) {
  int64_t channels = s->channels;
  int side = s->outputs + 2;
  Corner corner = cornerOf(e, s, patch);
  Address pixels[MaxPoints * MaxPoints];
  for (int i = 0; i < s->points; i++)
    pixels[i] = pixelAt(e, s, &corner, fixed(i / side), fixed(i % side));
  Address row = advance(e, room->transformed, times(e, slot, channels));
  int64_t lanes = (int64_t)e->settings->target->lanes * s->microkernel->group;
  for (Pieces p = pieces(channels, lanes); nextPiece(e, &p);) {
    MlirValue square[MaxPoints][MaxPoints];
    for (int i = 0; i < s->points; i++)
      square[i / side][i % side] = loadCentred(e, s, advance(e, pixels[i], p.start), (int)p.size);
    transformInputs(e, s->outputs, square);
    Address to = advance(e, row, p.start);
    for (int i = 0; i < s->points; i++)
      store(e, displaced(to, i * s->transformedPlane), square[i / side][i % side]);
  }
}

static void multiplyPoints(Emitter *e, const WinogradSchedule *s, const Room *room, Range tiles,
                           Index firstPatch, const Pieces *panel) {
  int64_t channels = s->channels, lanes = e->settings->target->lanes;
  int64_t padded = roundUp(panel->size, lanes), planeElements = channels * padded;
  Address weights =
      advance(e, viewAddress(e, &s->packed), times(e, panel->start, channels * s->points));
  Loop point = beginPlainLoop(e, upTo(s->points));
  Address inputs = advance(e, room->transformed, times(e, point.index, s->transformedPlane));
  Address products = advance(e, room->products, times(e, point.index, s->productPlane));
  weights = advance(e, weights, times(e, point.index, planeElements));
  for (Pieces rows = only(s->tiling.rows, tiles); nextPiece(e, &rows);) {
    Index slot = minus(e, rows.start, firstPatch);
    Tile tile = {.rows = (int)rows.size,
                 .vectors = vectorsIn(e, panel->size),
                 .columns = panel->size,
                 .microkernel = s->microkernel,
                 .steps = stridedLayout(channels / s->microkernel->group, s->microkernel->group),
                 .right = weights};
    tile.laterPanel = fetchShare(e, displaced(weights, planeElements), planeElements,
                                 minus(e, rows.number, tiles.begin), s->blockTiles);
    Address left = advance(e, inputs, times(e, slot, channels));
    for (int r = 0; r < tile.rows; r++)
      tile.left[r] = displaced(left, r * channels);
    MlirValue sums[MaxAccumulators];
    for (int i = 0; i < tile.rows * tile.vectors; i++)
      sums[i] = splat(e, s->microkernel->sum, (int)lanes, 0);
    accumulateTile(e, &tile, sums);
    Address to = advance(e, products, times(e, slot, padded));
    for (int i = 0; i < tile.rows * tile.vectors; i++)
      store(e, displaced(to, i * lanes), resizeLanes(e, sums[i], (int)lanes));
  }
  endPlainLoop(e, &point);
}

// One tap of the filters of a panel's column, as a sum of four of their points.
typedef struct {
  Address points[4], signs;
  MlirValue factors[4], shift;
} Tap;

static Tap findTap(Emitter *e, const WinogradSchedule *s, const Pieces *panel, Index column,
                   Index number) {
  int64_t channels = s->channels;
  int64_t plane = channels * roundUp(panel->size, e->settings->target->lanes);
  Address filter = advance(e, viewAddress(e, &s->packed),
                           plus(e, times(e, panel->start, channels * s->points), column));
  Recovery y = recoverTap(e, s->outputs, quotient(e, number, 3));
  Recovery x = recoverTap(e, s->outputs, modulo(e, number, 3));
  Tap tap;
  for (int i = 0; i < 4; i++) {
    Index point = plus(e, times(e, y.points[i / 2], s->outputs + 2), x.points[i % 2]);
    tap.points[i] = advance(e, filter, times(e, point, plane));
    tap.factors[i] = multiply(e, y.factors[i / 2], x.factors[i % 2]);
  }
  Address signs = viewAddress(e, &s->signs);
  tap.signs = advance(e, signs, plus(e, panel->start, column));
  tap.shift = resizeInteger(e, broadcast(e, indexValue(e, times(e, number, 2)), 1), ElementI32);
  return tap;
}

// The magnitude is as good as the points are, and the sign is exact.
static MlirValue loadTap(Emitter *e, const WinogradSchedule *s, const Pieces *panel, const Tap *tap,
                         Index channel) {
  Index row = times(e, channel, roundUp(panel->size, e->settings->target->lanes));
  MlirValue sum = splat(e, ElementF32, 1, 0);
  for (int i = 0; i < 4; i++)
    sum = multiplyAdd(e, load(e, advance(e, tap->points[i], row), 1), tap->factors[i], sum);
  MlirValue magnitude = clampTo(e, unary(e, "math.absf", sum), FLT_MIN, INFINITY, false);
  MlirValue bits = load(e, advance(e, tap->signs, times(e, channel, s->columns)), 1);
  bits = withInteger(e, "arith.andi", binary(e, "arith.shrui", bits, tap->shift), 3);
  return multiply(e, magnitude,
                  convert(e, "arith.sitofp", withInteger(e, "arith.subi", bits, 1), ElementF32));
}

static void convolveDirectly(Emitter *e, const WinogradSchedule *s, const Room *room,
                             const Corner *corner, const Pieces *panel) {
  Loop pixel = beginPlainLoop(e, upTo((int64_t)s->outputs * s->outputs));
  Loop column = beginPlainLoop(e, upTo(panel->size));
  MlirValue sum = splat(e, ElementF32, 1, 0);
  Loop number = beginLoop(e, upTo(9), 1, &sum, 1);
  Index down = quotient(e, pixel.index, s->outputs), right = modulo(e, pixel.index, s->outputs);
  down = plus(e, down, quotient(e, number.index, 3));
  right = plus(e, right, modulo(e, number.index, 3));
  Address input = pixelAt(e, s, corner, down, right);
  Tap tap = findTap(e, s, panel, column.index, number.index);
  Loop channel = beginLoop(e, upTo(s->channels), 1, &sum, 1);
  MlirValue weight = loadTap(e, s, panel, &tap, channel.index);
  sum = multiplyAdd(e, load(e, advance(e, input, channel.index), 1), weight, sum);
  endLoop(e, &channel, &sum, 1);
  endLoop(e, &number, &sum, 1);
  Index slot = plus(e, times(e, pixel.index, panel->cut.width), column.index);
  store(e, advance(e, room->patch, slot), sum);
  endPlainLoop(e, &column);
  endPlainLoop(e, &pixel);
}

// Leaves the patch's pixels in scratch, and returns their sum.
static MlirValue transformBack(Emitter *e, const WinogradSchedule *s, const Room *room, Index slot,
                               const Pieces *panel) {
  int lanes = e->settings->target->lanes, side = s->outputs + 2;
  int64_t padded = roundUp(panel->size, lanes);
  MlirValue total = splat(e, s->microkernel->sum, lanes, 0), square[MaxPoints][MaxPoints];
  Loop column = beginLoop(e, upTo(padded), lanes, &total, 1);
  Address from = advance(e, room->products, plus(e, times(e, slot, padded), column.index));
  for (int i = 0; i < s->points; i++)
    square[i / side][i % side] = load(e, displaced(from, i * s->productPlane), lanes);
  transformOutputs(e, s->outputs, square);
  Address to = advance(e, room->patch, column.index);
  for (int y = 0; y < s->outputs; y++) {
    MlirValue rowTotal = square[y][0];
    for (int x = 0; x < s->outputs; x++) {
      store(e, displaced(to, ((y * s->outputs) + x) * panel->cut.width), square[y][x]);
      rowTotal = x ? add(e, rowTotal, square[y][x]) : rowTotal;
    }
    total = add(e, total, rowTotal);
  }
  endLoop(e, &column, &total, 1);
  return total;
}

static Range pixelsFrom(Emitter *e, const WinogradSchedule *s, Index corner, const Axis *axis) {
  if (isMultiple(axis->outputs, s->outputs))
    return upTo(s->outputs);
  return (Range){fixed(0), least(e, fixed(s->outputs), minus(e, fixed(axis->outputs), corner))};
}

static Position resultAt(Emitter *e, const WinogradSchedule *s, const Corner *corner, Index down,
                         Index right, const Pieces *panel) {
  const Window *w = &s->product->window;
  Index y = plus(e, plus(e, times(e, corner->image, w->y.outputs), corner->y), down);
  Index pixel = plus(e, plus(e, times(e, y, w->x.outputs), corner->x), right);
  return (Position){pixel, panel->start, s->product->columns, 0};
}

static void finishPatch(Emitter *e, const WinogradSchedule *s, const Room *room, Index patch,
                        Index slot, const Pieces *panel) {
  const Product *p = s->product;
  const Window *w = &p->window;
  int lanes = e->settings->target->lanes;
  Corner corner = cornerOf(e, s, patch);
  for (int i = 0; i < s->outputs * s->outputs; i++)
    prefetchTail(e, &p->tail,
                 resultAt(e, s, &corner, fixed(i / s->outputs), fixed(i % s->outputs), panel),
                 panel->size);
  MlirValue total = transformBack(e, s, room, slot, panel);
  if (isFloat(p->input.element)) {
    MlirValue nanUnlessFinite = subtract(e, total, total);
    Loop rare = beginRareIf(
        e, anyLane(e, compareReals(e, RealUnordered, nanUnlessFinite, nanUnlessFinite)));
    convolveDirectly(e, s, room, &corner, panel);
    endPlainLoop(e, &rare);
  }

  Loop down = beginPlainLoop(e, pixelsFrom(e, s, corner.y, &w->y));
  Loop right = beginPlainLoop(e, pixelsFrom(e, s, corner.x, &w->x));
  Index pixel = plus(e, times(e, down.index, s->outputs), right.index);
  Address from = advance(e, room->patch, times(e, pixel, panel->cut.width));
  Position first = resultAt(e, s, &corner, down.index, right.index, panel);
  for (int v = 0; v < vectorsIn(e, panel->size); v++) {
    Position position = vectorAt(e, first, panel->size, v);
    MlirValue value = load(e, displaced(from, (int64_t)v * lanes), position.lanes);
    finish(e, &p->tail, position, add(e, value, loadView(e, &p->bias, position)));
  }
  endPlainLoop(e, &right);
  endPlainLoop(e, &down);
}

static void emitBlock(Emitter *e, const WinogradSchedule *s, const Room *room, Range tiles,
                      Range panels) {
  Range patches = piecesSpan(e, &s->tiling.rows, tiles);
  Loop input = beginPlainLoop(e, patches);
  transformPatch(e, s, room, input.index, minus(e, input.index, patches.begin));
  endPlainLoop(e, &input);
  for (Pieces panel = only(s->tiling.panels, panels); nextPiece(e, &panel);) {
    multiplyPoints(e, s, room, tiles, patches.begin, &panel);
    Loop patch = beginPlainLoop(e, patches);
    finishPatch(e, s, room, patch.index, minus(e, patch.index, patches.begin), &panel);
    endPlainLoop(e, &patch);
  }
}

void emitWinograd(Emitter *e, const Schedule *schedule) {
  const WinogradSchedule *s = &schedule->winograd;
  Room room;
  room.transformed = scratch(e, s->microkernel->factor, sized(s->points * s->transformedPlane));
  room.products = scratch(e, s->microkernel->sum, sized(s->points * s->productPlane));
  room.patch =
      scratch(e, s->microkernel->sum, sized(s->tiling.panels.width * s->outputs * s->outputs));
  Range tiles = upTo(s->tiling.rows.count), panels = upTo(s->tiling.panels.count);
  if (s->splitsPanels)
    panels = ownShare(e, s->tiling.panels.count);
  else
    tiles = ownShare(e, s->tiling.rows.count);
  Loop block = beginChunks(e, tiles, s->blockTiles, &tiles);
  emitBlock(e, s, &room, tiles, panels);
  endPlainLoop(e, &block);
}
