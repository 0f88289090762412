// Augmenting paths, by breadth-first search from one source at a time. What a failed search has
// seen can never reach a sink again and is not searched twice, and a successful one stops at the
// nearest sink. So on a network's graph, where both are local, the time is linear.
#include "plugin/ir/mincut.h"

enum { NoEdge = -1 };

int flowAddNode(FlowGraph *graph, bool source, bool sink) {
  FlowNode node = {.source = source, .sink = sink, .firstEdge = NoEdge};
  LIST_PUSH(graph->arena, graph->nodes, node);
  return graph->nodes.count - 1;
}

static void addArc(FlowGraph *graph, int from, int to, int64_t capacity) {
  FlowEdge edge = {to, graph->nodes.items[from].firstEdge, capacity};
  graph->nodes.items[from].firstEdge = graph->edges.count;
  LIST_PUSH(graph->arena, graph->edges, edge);
}

// Edge e and its reverse are e and e ^ 1.
void flowAddEdge(FlowGraph *graph, int from, int to, int64_t capacity) {
  addArc(graph, from, to, capacity);
  addArc(graph, to, from, 0);
}

static void augment(const FlowGraph *graph, int source, int sink) {
  const FlowNode *nodes = graph->nodes.items;
  FlowEdge *edges = graph->edges.items;
  int64_t flow = UNCUTTABLE;
  for (int node = sink; node != source; node = edges[nodes[node].reachedBy ^ 1].to)
    if (edges[nodes[node].reachedBy].capacity < flow)
      flow = edges[nodes[node].reachedBy].capacity;
  for (int node = sink; node != source; node = edges[nodes[node].reachedBy ^ 1].to) {
    edges[nodes[node].reachedBy].capacity -= flow;
    edges[nodes[node].reachedBy ^ 1].capacity += flow;
  }
}

static void searchFrom(const FlowGraph *graph, int source, int search, int *queue) {
  FlowNode *nodes = graph->nodes.items;
  const FlowEdge *edges = graph->edges.items;
  int count = 1;
  queue[0] = source;
  nodes[source].search = search;
  for (int head = 0; head < count; head++) {
    for (int edge = nodes[queue[head]].firstEdge; edge != NoEdge; edge = edges[edge].next) {
      FlowNode *next = &nodes[edges[edge].to];
      if (edges[edge].capacity == 0 || next->search == search || next->onSourceSide)
        continue;
      next->search = search;
      next->reachedBy = edge;
      if (next->sink) {
        augment(graph, source, edges[edge].to);
        return;
      }
      queue[count++] = edges[edge].to;
    }
  }
  for (int i = 0; i < count; i++)
    nodes[queue[i]].onSourceSide = true;
}

void flowCut(FlowGraph *graph) {
  int *queue = ARENA_NEW(graph->arena, int, graph->nodes.count);
  int searches = 0;
  for (int node = 0; node < graph->nodes.count; node++)
    while (graph->nodes.items[node].source && !graph->nodes.items[node].onSourceSide)
      searchFrom(graph, node, ++searches, queue);
}
