// Sorting and top-k as a tournament. Each level of a tree has the minima of groups of vectors of
// the level below, lane by lane. A round takes the winner out and replays its path.
#include "plugin/kernels/nests/nests.h"

#include "plugin/kernels/emit/lanes.h"

enum { Fanout = 8 };

typedef struct {
  Address room;
  int lanes;
  int64_t group; // every level is whole groups, filled up with losers
  Size leaves, levels;
} Tree;

// What a loop over the levels carries.
enum { LevelStart, LevelSize, LevelPlace, LevelValues };

static Tree plantTree(Emitter *e, const Sort *sort) {
  Tree tree = {.lanes = e->settings->target->lanes, .levels = sized(1)};
  tree.group = (int64_t)Fanout * tree.lanes;
  tree.leaves = sizeRoundUp(sort->length, tree.group);
  int64_t padding = 2 * tree.group;
  for (int64_t reach = tree.group; (double)reach < highestOf(sort->length) && reach < INT32_MAX;
       reach *= Fanout, padding += 2 * tree.group)
    tree.levels = sizeAdd(tree.levels, sizeMin(sizeDiv(sizeSub(sort->length, 1), reach), 1));
  tree.room = scratch(e, ElementI64,
                      sizeAdd(sizeAdd(tree.leaves, sizeCeil(tree.leaves, Fanout - 1)), padding));
  return tree;
}

static MlirValue losers(Emitter *e, int lanes) {
  return integerSplatLike(e, splat(e, ElementI64, lanes, 0), INT64_MAX);
}

static void fillLastGroup(Emitter *e, const Tree *tree, Index end) {
  Address last = advance(e, tree->room, shifted(end, -tree->group));
  for (int i = 0; i < Fanout; i++)
    store(e, displaced(last, i * tree->lanes), losers(e, tree->lanes));
}

// Of `count` vectors of that width, `step` apart.
static MlirValue leastAt(Emitter *e, Address first, int count, int step, int lanes) {
  MlirValue values[MaxLanes] = {0};
  for (int i = 0; i < count; i++)
    values[i] = load(e, displaced(first, i * step), lanes);
  for (int half = count / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++)
      values[i] = extremum(e, false, false, values[i], values[i + half]);
  return values[0];
}

static Loop beginLevels(Emitter *e, const Tree *tree, Index place, MlirValue *level) {
  level[LevelStart] = indexValue(e, fixed(0));
  level[LevelSize] = indexValue(e, fixed(tree->leaves));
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

// Gives the top vector.
static Address buildTree(Emitter *e, const Sort *sort, const Tree *tree, Index line) {
  fillLastGroup(e, tree, fixed(tree->leaves));
  for (Pieces p = pieces(sort->length, tree->lanes); nextPiece(e, &p);) {
    Position position = {line, p.start, sort->length, (int)p.size};
    MlirValue keys = evaluateInput(e, &sort->keys, position);
    MlirValue leaves =
        packPlace(e, keys, countLanes(e, ElementI32, (int)p.size, p.start, sized(1)));
    store(e, advance(e, tree->room, p.start),
          fillLanes(e, leaves, position, losers(e, tree->lanes)));
  }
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

static void removeLeaf(Emitter *e, const Tree *tree, Index place) {
  store(e, advance(e, tree->room, place), losers(e, 1));
  MlirValue level[LevelValues];
  Loop levels = beginLevels(e, tree, place, level);
  Index group = quotient(e, indexOf(level[LevelPlace]), tree->group);
  Index lane = modulo(e, indexOf(level[LevelPlace]), tree->lanes);
  Index first = plus(e, climb(e, tree, level), plus(e, times(e, group, tree->group), lane));
  Index parent = plus(e, times(e, group, tree->lanes), lane);
  MlirValue winner = leastAt(e, advance(e, tree->room, first), Fanout, tree->lanes, 1);
  store(e, advance(e, tree->room, plus(e, indexOf(level[LevelStart]), parent)), winner);
  level[LevelPlace] = indexValue(e, parent);
  endLoop(e, &levels, level, LevelValues);
}

void emitSort(Emitter *e, const Schedule *schedule) {
  const Sort *sort = &schedule->kernel->sort;
  Tree tree = plantTree(e, sort);
  Loop line = beginPlainLoop(e, ownShare(e, sort->lines));
  Address top = buildTree(e, sort, &tree, line.index);
  Loop round = beginPlainLoop(e, upTo(sizeMin(sort->count, sort->length)));
  MlirValue place = withInteger(e, "arith.andi", leastAt(e, top, tree.lanes, 1, 1), INT32_MAX);
  finish(e, &sort->tail, (Position){line.index, round.index, sort->count, 1}, place);
  removeLeaf(e, &tree, laneAsIndex(e, place, 0));
  endPlainLoop(e, &round);
  endPlainLoop(e, &line);
}
