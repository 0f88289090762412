// A minimum cut between source and sink nodes of a directed graph.
#ifndef TENSORMORPH_IR_MINCUT_H
#define TENSORMORPH_IR_MINCUT_H

#include "plugin/support/arena.h"
#include <stdint.h>

#define UNCUTTABLE (INT64_MAX / 2)

typedef struct {
  bool source, sink;
  bool onSourceSide; // the answer
  int firstEdge, reachedBy, search;
} FlowNode;

typedef struct {
  int to, next;
  int64_t capacity;
} FlowEdge;

// Start from {.arena = ...}. Every path from a source to a sink needs an edge that can be cut.
typedef struct {
  Arena *arena;
  LIST_OF(FlowNode) nodes;
  LIST_OF(FlowEdge) edges;
} FlowGraph;

int flowAddNode(FlowGraph *graph, bool source, bool sink);
void flowAddEdge(FlowGraph *graph, int from, int to, int64_t capacity);

// Of all minimum cuts, finds the one with the fewest nodes on the source side.
void flowCut(FlowGraph *graph);

#endif
