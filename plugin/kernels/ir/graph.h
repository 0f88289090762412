// The ops of a module, as the kernels see them. Only constants are shared between its blocks.
#ifndef TENSORMORPH_KERNELS_IR_GRAPH_H
#define TENSORMORPH_KERNELS_IR_GRAPH_H

#include "plugin/kernels/ir/constants.h"
#include "plugin/kernels/ir/program.h"
#include "plugin/kernels/ir/window.h"

typedef enum {
  RoleForeign,     // an argument, or an op left to stock lowering
  RoleConstant,    // in the model, or worked out from such
  RoleView,        // rearranges its input without touching memory
  RoleJoin,        // concat and pad, whose inputs can be written in place
  RoleElementwise, // becomes a term of some kernel's program
  RoleNest,        // has a loop nest of its own
} Role;

typedef enum {
  NestConvolution,
  NestTransposed,
  NestMatmul,
  NestChannelwise,
  NestReduction,
  NestResize,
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
  bool clamped; // by a fused activation
  Clamp clamp;
} Nest;

typedef struct {
  int64_t list[MaxRank]; // a transpose's permutation, or where a slice or a pad's data starts
  int axis;              // reverse, concat
  int64_t *starts;       // concat: of each input along the axis
} Movement;

typedef LIST_OF(struct Node *) NodeList;

typedef struct Node {
  OpKind kind;
  Role role;
  int origin; // the number of its value in the IR
  Element element;
  Shape shape;
  struct Node **inputs; // by operand; null for shapes
  int inputCount;
  bool exported; // something that we do not lower uses it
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

  View view; // the buffer is null until the node has a place
} Node;

// Constants may also be f16 or bf16.
static inline bool hasKernels(Element element) {
  return element == ElementBool || element == ElementI8 || element == ElementI16 ||
         element == ElementI32 || element == ElementF32;
}

static inline bool isLive(const Node *node) { return node->uses > 0 || node->exported; }
static inline int64_t sizeOf(const Node *node) { return elementCount(&node->shape); }

// Whether the op leaves every element at its row-major index.
static inline bool keepsOrder(const Node *node) {
  return node->kind == OpReshape || node->kind == OpIdentity;
}

// Applies a view op to its input's view. It fails only on a view that is not dense.
bool rearrange(const Node *node, View *view);

// How many of a join's inputs hold its data, and where one of them starts.
int joinedCount(const Node *join);
void joinStarts(const Node *join, int input, int64_t *starts);

#endif
