// The ops of a module, as the kernels see them. Only constants are shared between its blocks.
#ifndef TENSORMORPH_KERNELS_IR_GRAPH_H
#define TENSORMORPH_KERNELS_IR_GRAPH_H

#include "plugin/kernels/ir/constants.h"
#include "plugin/kernels/ir/program.h"
#include "plugin/kernels/ir/window.h"
#include "plugin/tosa/rounding.h"
#include "plugin/tosa/softmax.h"

typedef enum {
  RoleForeign,     // an argument, or an op left to stock lowering
  RoleConstant,    // in the model, or worked out from such
  RoleView,        // rearranges its input without touching memory
  RoleJoin,        // concat and pad, whose inputs can be written in place
  RoleElementwise, // becomes a term of some kernel's program
  RoleNest,        // has a loop nest of its own
  RoleGiven,       // has a view from the start: a cell's contents, a count or a splat
  RoleUpdate,      // its first input with a part replaced: a scatter or an inserted slice
  RoleWrite,       // puts its input into a cell, once the kernels of its block have run
} Role;

typedef enum {
  NestConvolution,
  NestTransposed,
  NestMatmul,
  NestChannelwise,
  NestReduction,
  NestResize,
  NestGather,
  NestSort,
  NestAttention, // a softmax of its input, times its weights
} NestKind;

// The first operands of a nest.
enum { NestInput, NestWeights, NestBias };

// The parameters of an op with a loop nest. Each kind has some of them.
typedef struct {
  NestKind kind;
  Window window; // of a transposed convolution: `before` is its out_pad, which may be negative
  Resampling y, x;
  int axis;
  int64_t inputZero, weightZero, outputZero;
  bool ignoreNan, bilinear;
  EmptyRows emptyRows;
  InputRounding rounding;
  bool clamped; // by a fused activation
  Clamp clamp;
} Nest;

typedef struct {
  int64_t permutation[MaxRank];
  Size starts[MaxRank]; // of a slice, or of the data of a pad or an inserted slice
  int axis;             // reverse, concat, conv3d
  Size *parts;          // concat: where each input starts along the axis
  bool stretches;       // a slice that is really a broadcast decided at run time
  Axis window;          // a conv3d's, which as a view slides along the depth
  OpKind combine;       // scatter: how an update meets the old element; OpUnknown replaces it
} Movement;

typedef LIST_OF(struct Node *) NodeList;

typedef struct Node {
  OpKind kind;
  Role role;
  int origin; // the number of its op's value in the IR, which the steps towards that value share
  const void *block;
  Element element;
  Dims shape;
  struct Node **inputs; // by operand; null for shapes
  int inputCount;
  bool exported; // something that we do not lower uses it
  bool fleeting; // nothing needs the memory of its view once its users are done
  union {
    Operation operation;
    Nest nest;
    Movement movement;
  };

  // Set by the fuse step.
  int uses;          // by nodes
  struct Node *user; // one of them
  struct Node *root; // the node whose kernel computes this one, maybe itself; null for views
  bool stored;       // some user needs it in memory
  NodeList members;  // of a root's kernel, last first
  struct Node *core; // the member that has a loop nest, if there is one
  bool deferred;     // a root that its only user's kernel computes on the way
  int compactTerms;  // if it only spreads smaller tensors out, the terms that it takes; else zero
  bool needsView;    // some user cannot take it as a program
  Program program;   // of a mask that attention computes where it needs it

  View view; // the buffer is null until the node has a place
} Node;

// f16 and bf16 are only moved, and cast to and from f32.
static inline bool hasKernels(Element element) { return element != ElementOther; }

static inline bool isLive(const Node *node) {
  return node->uses > 0 || node->exported || node->role == RoleWrite;
}
static inline Size sizeOf(const Node *node) { return countOf(&node->shape); }
static inline Size lastSize(const Node *node) { return node->shape.sizes[node->shape.rank - 1]; }

// Whether the op leaves every element at its row-major index.
static inline bool keepsOrder(const Node *node) {
  return node->role == RoleView &&
         (node->kind == OpReshape || node->kind == OpIdentity || node->kind == OpTensorCast);
}

// Applies a view op to its input's view. It fails only on a view that is not dense.
bool rearrange(const Node *node, View *view);

// How many of a join's inputs hold its data, and where one of them starts.
int joinedCount(const Node *join);
void joinStarts(const Node *join, int input, Size *starts);

#endif
