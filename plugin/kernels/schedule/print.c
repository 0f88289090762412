#include "plugin/kernels/schedule/print.h"

#include <inttypes.h>

// The formulas for variable counts are long, and tell little.
static void printCount(Text *text, const char *before, Size count) {
  if (isKnown(count))
    textFormat(text, "%s%" PRId64, before, known(count));
  else
    textFormat(text, "%s?", before);
}

static void printTiles(Text *text, const Microkernel *microkernel, const Tiling *tiling,
                       Size blockTiles) {
  textFormat(text, "%s", microkernel->name);
  printCount(text, ", ", tiling->rows.count);
  printCount(text, "x", tiling->panels.count);
  textFormat(text, " tiles of %" PRId64 "x%" PRId64, tiling->rows.width, tiling->panels.width);
  printCount(text, ", blocks of ", blockTiles);
}

static void printProduct(Text *text, const ProductSchedule *s) {
  static const char *const stagings[] = {
      [InPlace] = "in place", [StagedPixels] = "staged", [StagedPlanes] = "staged in planes"};
  printTiles(text, s->microkernel, &s->tiling, s->blockTiles);
  textFormat(text, ", groups of %" PRId64 ", input %s%s", s->groupPanels, stagings[s->staging],
             s->packed.buffer ? "" : ", weights packed on each call");
  if (s->narrow.bits)
    textFormat(text, ", %d-bit weights%s", s->narrow.bits,
               s->quantizesInput ? " by blocks of integers" : "");
  for (; s->thinner; s = s->thinner)
    textFormat(text, ", %" PRId64 "x%" PRId64 " below %" PRId64 " rows",
               s->thinner->tiling.rows.width, s->thinner->tiling.panels.width,
               s->tiling.rows.narrowWidth);
}

static void printAttention(Text *text, const Attention *a, const AttentionTiles *many) {
  if (!atMost(a->rows, FewestPackedRows - 1))
    textFormat(text, "%s, tiles of %" PRId64 "x%" PRId64 ", blocks of %" PRId64 " keys, ",
               many->microkernel->name, many->tileRows, many->panelWidth, many->blockKeys);
  if (!atMost(FewestPackedRows, a->rows))
    textFormat(text, "in place below %d rows, ", FewestPackedRows);
  textFormat(text, a->endKeys.buffer ? "masked ends skipped" : "all keys");
}

static void printChain(Text *text, const ChainSchedule *s) {
  if (s->before) {
    printProduct(text, s->before);
    textFormat(text, "; ");
  }
  textFormat(text, "tiles of %" PRId64 " pixels, taps %s", s->middle.tileWidth,
             s->middle.unrolled ? "unrolled" : "in a loop");
  if (s->after) {
    textFormat(text, "; ");
    printProduct(text, s->after);
  }
}

// Returns what the threads share out.
static const char *printAlgorithm(Text *text, const Schedule *s) {
  static const char *const splits[] = {
      [SplitMatrices] = "matrices", [SplitTiles] = "tiles", [SplitPanels] = "panels"};
  switch (s->algorithm) {
  case ByMap:
    printCount(text, "", s->map.rows);
    printCount(text, " rows of ", s->map.columns);
    return s->map.splitsRows ? "rows" : "columns";
  case ByTiles:
    printProduct(text, &s->product);
    return splits[s->product.split];
  case ByWinograd:
    textFormat(text, "Winograd %dx%d, ", s->winograd.outputs, s->winograd.outputs);
    printTiles(text, s->winograd.microkernel, &s->winograd.tiling, s->winograd.blockTiles);
    return splits[s->winograd.splitsPanels ? SplitPanels : SplitTiles];
  case ByChain:
    printChain(text, &s->chain);
    return "rows";
  case ByReduction:
    textFormat(text, s->reduction.byColumns ? "a result in each lane" : "across the lanes");
    return s->reduction.splitsOuter ? "rows" : "columns";
  case ByAttention:
    printAttention(text, &s->kernel->attention, &s->attention.many);
    return "rows";
  case ByTournament:
    textFormat(text, "a tournament of vectors");
    return "rows";
  default:
    textFormat(text, s->algorithm == ByResize ? "pixel by pixel" : "row by row");
    return "rows";
  }
}

void printSchedule(Text *text, const Schedule *schedule) {
  const char *shared = printAlgorithm(text, schedule);
  if (schedule->threads > 1)
    textFormat(text, "; %d threads share the %s", schedule->threads, shared);
  if (schedule->cramped)
    textFormat(text, "; a faster form of the weights would exceed max-constant-growth");
}
