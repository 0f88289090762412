// Sorting and top-k as a tournament. Each level of a tree has the minima of groups of vectors of
// the level below, lane by lane. A round takes the winner out and replays its path. The leaves are
// not stored: they are the keys, each packed with its place, and those up to the winner are out.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/emit/lanes.h"

enum { Fanout = 8 };

typedef struct {
  Address room;
  int lanes;
  int64_t group;       // every level is whole groups, filled up with losers
  Size lowest, levels; // the size of the level above the leaves, and how many are above that
} Tree;

// What a loop over the levels carries.
enum { LevelStart, LevelSize, LevelPlace, LevelValues };

static Tree plantTree(Emitter *e, const Sort *sort) {
  Tree tree = {.lanes = e->settings->target->lanes};
  tree.group = (int64_t)Fanout * tree.lanes;
  tree.lowest = sizeRoundUp(sizeMul(sizeCeil(sort->length, tree.group), tree.lanes), tree.group);
  int64_t padding = 0;
  for (int64_t reach = tree.group; (double)reach < highestOf(sort->length) && reach < INT32_MAX;
       reach *= Fanout, padding += 2 * tree.group)
    tree.levels = sizeAdd(tree.levels, sizeMin(sizeDiv(sizeSub(sort->length, 1), reach), 1));
  tree.room = scratch(e, ElementI64,
                      sizeAdd(sizeAdd(tree.lowest, sizeCeil(tree.lowest, Fanout - 1)), padding));
  return tree;
}

static MlirValue losers(Emitter *e, int lanes) {
  return integerSplatLike(e, splat(e, ElementI64, lanes, 0), INT64_MAX);
}

static void fillLastGroup(Emitter *e, const Tree *tree, Index end) {
  Address last = advance(e, tree->room, shifted(end, -tree->group));
  for (int i = 0; i < Fanout; i++)
    store(e, displaced(last, (int64_t)i * tree->lanes), losers(e, tree->lanes));
}

// Uses them up.
static MlirValue leastOf(Emitter *e, MlirValue *values, int count) {
  for (int half = count / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++)
      values[i] = extremum(e, false, false, values[i], values[i + half]);
  return values[0];
}

// Of `count` vectors of that width, `step` apart.
static MlirValue leastAt(Emitter *e, Address first, int count, int step, int lanes) {
  MlirValue values[MaxLanes] = {0};
  for (int i = 0; i < count; i++)
    values[i] = load(e, displaced(first, (int64_t)i * step), lanes);
  return leastOf(e, values, count);
}

static Loop beginLevels(Emitter *e, const Tree *tree, Index place, MlirValue *level) {
  level[LevelStart] = indexValue(e, fixed(0));
  level[LevelSize] = indexValue(e, fixed(tree->lowest));
  level[LevelPlace] = indexValue(e, place);
  return beginLoop(e, upTo(tree->levels), 1, level, LevelValues);
}

// Gives the level's start, and moves on to the one above.
static Index climb(Emitter *e, const Tree *tree, MlirValue *level) {
  Index start = indexOf(level[LevelStart]), size = indexOf(level[LevelSize]);
  Index groups = quotient(e, shifted(size, (Fanout * tree->group) - 1), Fanout * tree->group);
  level[LevelStart] = indexValue(e, plus(e, start, size));
  level[LevelSize] = indexValue(e, times(e, groups, tree->group));
  return start;
}

// The lanes past the last key get the highest key, and lose to it by their place.
static MlirValue leastOfGroup(Emitter *e, const Sort *sort, Index line, const Pieces *group) {
  int lanes = e->settings->target->lanes;
  MlirValue highest = splat(e, ElementI32, lanes, INT32_MAX), key = highest;
  MlirValue offset = splatLike(e, key, 0);
  for (int v = 0; v < vectorsIn(e, group->size); v++) {
    Position position =
        vectorAt(e, (Position){line, group->start, sort->length, 0}, group->size, v);
    MlirValue next = fillLanes(e, evaluateInput(e, &sort->keys, position), position, highest);
    offset = choose(e, compareInts(e, IntLess, next, key), splatLike(e, key, v * lanes), offset);
    key = extremum(e, false, false, key, next);
  }
  return packPlace(e, key,
                   add(e, offset, countLanes(e, ElementI32, lanes, group->start, sized(1))));
}

// Gives the top vector.
static Address buildTree(Emitter *e, const Sort *sort, const Tree *tree, Index line) {
  fillLastGroup(e, tree, fixed(tree->lowest));
  for (Pieces p = pieces(sort->length, tree->group); nextPiece(e, &p);)
    store(e, advance(e, tree->room, times(e, p.number, tree->lanes)),
          leastOfGroup(e, sort, line, &p));
  MlirValue level[LevelValues];
  Loop levels = beginLevels(e, tree, fixed(0), level);
  Index groups = quotient(e, indexOf(level[LevelSize]), tree->group);
  Address below = advance(e, tree->room, climb(e, tree, level));
  Address above = advance(e, tree->room, indexOf(level[LevelStart]));
  fillLastGroup(e, tree, plus(e, indexOf(level[LevelStart]), indexOf(level[LevelSize])));
  Loop group = beginPlainLoop(e, (Range){fixed(0), groups});
  Address first = advance(e, below, times(e, group.index, tree->group));
  store(e, advance(e, above, times(e, group.index, tree->lanes)),
        leastAt(e, first, Fanout, tree->lanes, tree->lanes));
  endPlainLoop(e, &group);
  endLoop(e, &levels, level, LevelValues);
  return advance(e, tree->room, indexOf(level[LevelStart]));
}

// The first of the places that share a parent with this one, and the parent's place a level up.
static Index findFamily(Emitter *e, const Tree *tree, Index place, Index *parent) {
  Index group = quotient(e, place, tree->group), lane = modulo(e, place, tree->lanes);
  *parent = plus(e, times(e, group, tree->lanes), lane);
  return plus(e, times(e, group, tree->group), lane);
}

static MlirValue nextOfLeaves(Emitter *e, const Sort *sort, Index line, Index first,
                              MlirValue winner) {
  MlirValue leaves[Fanout];
  for (int i = 0; i < Fanout; i++) {
    Index place = shifted(first, (int64_t)i * e->settings->target->lanes);
    MlirValue exists = compareInts(e, IntLess, indexAsLane(e, ElementI64, place),
                                   indexAsLane(e, ElementI64, fixed(sort->length)));
    place = least(e, place, fixed(sizeSub(sort->length, 1)));
    MlirValue key = evaluateInput(e, &sort->keys, (Position){line, place, sort->length, 1});
    MlirValue leaf = packPlace(e, key, indexAsLane(e, ElementI32, place));
    MlirValue plays = binary(e, "arith.andi", exists, compareInts(e, IntGreater, leaf, winner));
    leaves[i] = choose(e, plays, leaf, losers(e, 1));
  }
  return leastOf(e, leaves, Fanout);
}

static void replay(Emitter *e, const Tree *tree, Index place) {
  MlirValue level[LevelValues];
  Loop levels = beginLevels(e, tree, place, level);
  Index parent, first = findFamily(e, tree, indexOf(level[LevelPlace]), &parent);
  first = plus(e, climb(e, tree, level), first);
  MlirValue best = leastAt(e, advance(e, tree->room, first), Fanout, tree->lanes, 1);
  store(e, advance(e, tree->room, plus(e, indexOf(level[LevelStart]), parent)), best);
  level[LevelPlace] = indexValue(e, parent);
  endLoop(e, &levels, level, LevelValues);
}

void emitSort(Emitter *e, const Schedule *schedule) {
  const Sort *sort = &schedule->kernel->sort;
  Tree tree = plantTree(e, sort);
  Loop line = beginPlainLoop(e, ownShare(e, sort->lines));
  Address top = buildTree(e, sort, &tree, line.index);
  Loop round = beginPlainLoop(e, upTo(sizeMin(sort->count, sort->length)));
  MlirValue winner = leastAt(e, top, tree.lanes, 1, 1);
  MlirValue place = withInteger(e, "arith.andi", winner, INT32_MAX);
  finish(e, &sort->tail, (Position){line.index, round.index, sort->count, 1}, place);
  Index parent, first = findFamily(e, &tree, laneAsIndex(e, place, 0), &parent);
  store(e, advance(e, tree.room, parent), nextOfLeaves(e, sort, line.index, first, winner));
  replay(e, &tree, parent);
  endPlainLoop(e, &round);
  endPlainLoop(e, &line);
}
