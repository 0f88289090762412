// Nodes become kernels.
#include "plugin/kernels/fuse/fuse.h"
#include "test/kernels/unit/fixture.h"

static NodeList nodes;

static Node *input(Dims shape) {
  Node *node = ARENA_NEW(&arena, Node, 1);
  *node = (Node){.element = ElementF32,
                 .shape = shape,
                 .view = newBuffer(&arena, BufferForeign, ElementF32, &shape)};
  return node;
}

static Node *op(OpKind kind, Role role, Dims shape, Node *first, Node *second) {
  Node *node = ARENA_NEW(&arena, Node, 1);
  *node = (Node){kind,
                 role,
                 .element = ElementF32,
                 .shape = shape,
                 .inputs = ARENA_NEW(&arena, Node *, 2),
                 .inputCount = second ? 2 : 1};
  node->inputs[0] = first;
  node->inputs[1] = second;
  if (role == RoleElementwise)
    node->operation = (Operation){kind, node->inputCount, .result = ElementF32};
  LIST_PUSH(&arena, nodes, node);
  return node;
}

static Node *sumOfRows(Node *x) {
  Node *sum = op(OpReduceSum, RoleNest, DIMS(known(x->shape.sizes[0]), 1), x, NULL);
  sum->nest = (Nest){NestReduction, .axis = 1};
  return sum;
}

static void expectKernels(Node *result, const char *expected) {
  result->exported = true;
  Sequence sequence = fuseNodes(&constants, findTarget("avx2")->costs, &nodes);
  Printer printer = {.arena = &arena};
  for (int i = 0; i < sequence.kernels.count; i++)
    printKernel(&printer, sequence.kernels.items[i]);
  expectText(&printer.text, expected);
  assert(sequence.exports.count == 1);
  nodes.count = 0;
}

static void elementwiseOpsJoinBothSidesOfANest(void) {
  Dims shape = DIMS(4, 6);
  Node *sum = sumOfRows(op(OpExp, RoleElementwise, shape, input(shape), NULL));
  op(OpAbs, RoleElementwise, sum->shape, sum, NULL); // unused
  expectKernels(op(OpLog, RoleElementwise, sum->shape, sum, NULL),
                "reduce_sum 4, 6 -> 1, 1\n"
                "  input: %0 = x0:f32[24*1]; %1 = exp %0\n"
                "  result: %0 = nest; %1 = log %0\n"
                "  output: t1:f32[4*1]\n");
}

static void nothingIsComputedTwice(void) {
  Dims shape = DIMS(4, 6);
  Node *exp = op(OpExp, RoleElementwise, shape, input(shape), NULL);
  expectKernels(op(OpSub, RoleElementwise, shape, exp, sumOfRows(exp)),
                "map 24\n"
                "  result: %0 = x0:f32[24*1]; %1 = exp %0\n"
                "  output: t1:f32[24*1]\n"
                "reduce_sum 4, 6 -> 1, 1\n"
                "  input: t1:f32[24*1]\n"
                "  result: nest\n"
                "  output: t2:f32[4*1]\n"
                "map 24\n"
                "  result: %0 = t1:f32[24*1]; %1 = t2:f32[4*1, 6*0]; %2 = sub %0 %1\n"
                "  output: t3:f32[24*1]\n");
}

static void aProducerWritesIntoItsConcat(void) {
  Dims shape = DIMS(4, 3);
  Node *x = input(shape);
  Node *concat = op(OpConcat, RoleJoin, DIMS(4, 6), x, op(OpAbs, RoleElementwise, shape, x, NULL));
  concat->movement = (Movement){.axis = 1, .parts = (Size[]){{0}, {3}}};
  expectKernels(concat, "map 12\n"
                        "  result: %0 = x0:f32[12*1]; %1 = abs %0\n"
                        "  output: t1:f32+3[4*6, 3*1]\n"
                        "map 12\n"
                        "  result: x0:f32[12*1]\n"
                        "  output: t1:f32[4*6, 3*1]\n");
}

int main(void) {
  elementwiseOpsJoinBothSidesOfANest();
  nothingIsComputedTwice();
  aProducerWritesIntoItsConcat();
  return 0;
}
