// The ops of one block, as the kernels see them.
#ifndef TENSORMORPH_KERNELS_GRAPH_H
#define TENSORMORPH_KERNELS_GRAPH_H

#include "plugin/kernels/emit/view.h"

typedef enum {
  RoleForeign, // an argument, or an op left to stock lowering
  RoleConstant,
  RoleView,        // rearranges its input without touching memory
  RoleJoin,        // concat and pad, whose inputs can be written in place
  RoleElementwise, // becomes a term of some kernel's program
  RoleAnchor,      // has a loop nest of its own
} Role;

typedef LIST_OF(struct Node *) NodeList;

typedef struct Node {
  MlirOperation op;
  MlirValue value;
  Tensor tensor;
  Role role;
  struct Node **inputs; // by operand; null for shapes
  int inputCount;

  // Set by fuseGraph.
  bool exported;       // something that we do not lower uses it
  int uses;            // by nodes
  struct Node *user;   // one of them
  struct Node *root;   // the node whose kernel computes this one, maybe itself; null for views
  bool stored;         // some user needs it in memory
  NodeList members;    // of a root's kernel, last first
  struct Node *anchor; // of a root's kernel, if it has one
  bool deferred;       // a root that its only user's kernel computes on the way

  View view; // the buffer is null until the node has a place
} Node;

// The nodes of the ops that we lower, in order. Their other inputs are nodes too, but not listed.
NodeList readGraph(Arena *arena, MlirBlock block);

// Decides which ops share a kernel.
void fuseGraph(Arena *arena, const NodeList *nodes);

// Decides which results go straight into a returned tensor, a concat or a pad.
void placeGraph(Arena *arena, const NodeList *nodes);

// The part of a concat's or pad's view that one of its inputs fills.
View joinedPart(const Node *join, int input);

// The root whose anchor comes before this one in a chain, or null.
static inline Node *chainedProducer(const Node *anchor) {
  Node *first = anchor->inputs[0];
  return first->deferred && first->anchor ? first : NULL;
}

static inline bool isLive(const Node *node) { return node->uses > 0 || node->exported; }
static inline int64_t sizeOf(const Node *node) { return elementCount(&node->tensor.shape); }
static inline bool hasConstant(const Node *node, int input) {
  return node->inputs[input] && node->inputs[input]->role == RoleConstant;
}

// The first element of a constant input, such as a zero point.
static inline double scalarInput(const Node *node, int input) {
  return constantAt(&node->inputs[input]->view, 0);
}

#endif
