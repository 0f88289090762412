#include "plugin/kernels/schedule/print.h"

#include <inttypes.h>

static void printTiles(Text *text, const Microkernel *microkernel, const Tiling *tiling,
                       int64_t blockTiles) {
  textFormat(text,
             "%s, %" PRId64 "x%" PRId64 " tiles of %" PRId64 "x%" PRId64 ", blocks of %" PRId64,
             microkernel->name, tiling->rows.count, tiling->panels.count, tiling->rows.width,
             tiling->panels.width, blockTiles);
}

static void printProduct(Text *text, const ProductSchedule *s) {
  static const char *const stagings[] = {
      [InPlace] = "in place", [StagedPixels] = "staged", [StagedPlanes] = "staged in planes"};
  printTiles(text, s->microkernel, &s->tiling, s->blockTiles);
  textFormat(text, ", groups of %" PRId64 ", input %s%s", s->groupPanels, stagings[s->staging],
             s->packed.buffer ? "" : ", weights packed on each call");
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
    textFormat(text, "%" PRId64 " rows of %" PRId64, s->map.rows, s->map.columns);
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
  default:
    textFormat(text, "pixel by pixel");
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
