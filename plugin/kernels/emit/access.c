#include "plugin/kernels/emit/access.h"

#include "plugin/kernels/emit/lanes.h"

// A position in a layout.
typedef struct {
  Layout columns;
  Index rowOffset, column, lastColumn;
  bool ragged; // lanes past the last column are left out, or repeat it
  bool even;   // the lanes lie `stride` apart
  Size stride;
} Place;

static bool isRagged(const Emitter *e, Position position) {
  return e->ragged && !isKnown(position.columns);
}

static Place locate(Emitter *e, const Layout *layout, Position position) {
  Place p = {.columns = *layout, .column = position.column, .ragged = isRagged(e, position)};
  Layout rows;
  Index first = fixed(0);
  bool split = splitLayout(layout, position.columns, &rows, &p.columns);
  if (split)
    p.rowOffset = emitOffset(e, &rows, position.row);
  else
    first = times(e, position.row, position.columns);
  p.column = plus(e, first, p.column);
  p.lastColumn = shifted(first, sizeSub(position.columns, 1));
  Digit innermost = innermostDigit(&p.columns);
  p.even =
      split && (p.columns.count <= 1 || isMultiple(innermost.size, e->settings->target->lanes));
  p.stride = innermost.stride;
  if (position.lanes == 1 && !p.ragged) {
    p.even = true;
    p.stride = sized(1);
  }
  return p;
}

static Index laneOffset(Emitter *e, const Place *p, int lane) {
  Index column = shifted(p->column, lane);
  return emitOffset(e, &p->columns, p->ragged ? least(e, column, p->lastColumn) : column);
}

static Address firstLane(Emitter *e, Address start, const Place *p) {
  return advance(e, advance(e, start, p->rowOffset), laneOffset(e, p, 0));
}

static void findLanes(Emitter *e, Address start, const Place *p, int count, Address *lanes) {
  start = advance(e, start, p->rowOffset);
  for (int i = 0; i < count; i++)
    lanes[i] = p->even && !p->ragged && i > 0 ? displaced(lanes[i - 1], p->stride)
                                              : advance(e, start, laneOffset(e, p, i));
}

static MlirValue lanesThere(Emitter *e, Position position) {
  Index left = least(e, minus(e, fixed(position.columns), position.column), fixed(MaxLanes));
  MlirValue limit = takeLanes(e, indexAsLane(e, ElementI32, left), position.lanes, 0, 0);
  return compareInts(e, IntLess, countLanes(e, ElementI32, position.lanes, fixed(0), sized(1)),
                     limit);
}

static bool isBlock(const Place *p) { return p->even && sameSize(p->stride, 1); }

// Only wide elements have masked accesses. Stock passes reject them, as their effects are unknown.
static bool masksBlock(const Emitter *e, const Place *p, Element element) {
  return p->ragged && isBlock(p) && e->settings->outlined && elementBytes(element) >= 4;
}

MlirValue loadAt(Emitter *e, Address start, const Layout *layout, Position position) {
  Place p = locate(e, layout, position);
  if (p.even && sameSize(p.stride, 0))
    return loadSplat(e, firstLane(e, start, &p), position.lanes);
  if (isBlock(&p) && !p.ragged)
    return load(e, firstLane(e, start, &p), position.lanes);
  if (masksBlock(e, &p, start.element)) {
    Address first = firstLane(e, start, &p);
    return loadMasked(e, first, lanesThere(e, position));
  }
  Address lanes[MaxLanes] = {0};
  findLanes(e, start, &p, position.lanes, lanes);
  return loadScattered(e, lanes, position.lanes);
}

static MlirValue loadCounts(Emitter *e, const View *view, Position position) {
  Place p = locate(e, &view->layout, position);
  Element element = view->buffer->element;
  Index row = shifted(p.rowOffset, view->offset);
  if (p.even)
    return countLanes(e, element, position.lanes, plus(e, row, laneOffset(e, &p, 0)), p.stride);
  MlirValue parts[MaxLanes];
  for (int i = 0; i < position.lanes; i++)
    parts[i] = indexAsLane(e, element, plus(e, row, laneOffset(e, &p, i)));
  return joinLanes(e, parts, position.lanes);
}

MlirValue loadView(Emitter *e, const View *view, Position position) {
  if (isUniform(view))
    return splat(e, view->buffer->element, position.lanes, constantAt(view, 0));
  if (view->buffer->kind == BufferCounting)
    return loadCounts(e, view, position);
  return loadAt(e, viewAddress(e, view), &view->layout, position);
}

void prefetchView(Emitter *e, const View *view, Position position, bool toWrite) {
  Place p = locate(e, &view->layout, position);
  prefetch(e, firstLane(e, viewAddress(e, view), &p), toWrite);
}

void storeView(Emitter *e, const View *view, Position position, MlirValue vector) {
  Place p = locate(e, &view->layout, position);
  Address start = viewAddress(e, view), lanes[MaxLanes] = {0};
  if (isBlock(&p) && !p.ragged) {
    store(e, firstLane(e, start, &p), vector);
    return;
  }
  if (masksBlock(e, &p, start.element)) {
    Address first = firstLane(e, start, &p);
    storeMasked(e, first, vector, lanesThere(e, position));
    return;
  }
  // From the end, so that the last column's own lane comes after those that repeat its address.
  Loop any = p.ragged ? beginIfLess(e, position.column, fixed(position.columns)) : (Loop){0};
  findLanes(e, start, &p, position.lanes, lanes);
  for (int i = 0; i < position.lanes; i++) {
    int lane = p.ragged ? position.lanes - 1 - i : i;
    store(e, lanes[lane], takeLanes(e, vector, 1, lane, 1));
  }
  endPlainLoop(e, &any);
}

MlirValue lookUp(Emitter *e, const View *view, Index first, Size count, MlirValue indices) {
  MlirValue parts[MaxLanes];
  for (int i = 0; i < lanesOf(indices); i++) {
    Index row = plus(e, first, nearestBelow(e, laneAsIndex(e, indices, i), count));
    parts[i] = loadView(e, view, (Position){row, fixed(0), sized(1), 1});
  }
  return joinLanes(e, parts, lanesOf(indices));
}

MlirValue fillLanes(Emitter *e, MlirValue value, Position position, MlirValue filler) {
  int lanes = lanesOf(filler);
  if (isRagged(e, position))
    return choose(e, lanesThere(e, position), value, filler);
  if (position.lanes == lanes)
    return value;
  int64_t mask[MaxLanes];
  for (int i = 0; i < lanes; i++)
    mask[i] = i < position.lanes ? i : lanes + i;
  return shuffle(e, resizeLanes(e, value, lanes), filler, mask, lanes);
}
