#include "plugin/rules/common/region.h"

#include "plugin/ir/mincut.h"
#include "plugin/rules/common/relayout.h"
#include <math.h>

// What a dynamic size counts as.
enum { NominalSize = 8 };

typedef struct {
  Region *region;
  Arena *arena;
  MlirOperation root;
  PointerMap members, nets; // to their indices
} Collector;

int64_t transposeCost(const Tensor *tensor, const Permutation *permutation) {
  if (actsAsReshape(&tensor->shape, permutation))
    return 1;
  double bytes = elementBytes(tensor->element);
  for (int axis = 0; axis < tensor->shape.rank; axis++)
    bytes *=
        tensor->shape.sizes[axis] == DynamicSize ? NominalSize : (double)tensor->shape.sizes[axis];
  return ((int64_t)fmin(bytes, 0x1p34) * 256) + 16;
}

int64_t exitCost(const Region *region, MlirOperation op) {
  if (opKind(op) != OpArgmax)
    return 0;
  Tensor result = sketchTensor(opResult(op));
  Permutation permutation = resultPermutation(op, &region->toNew);
  return isIdentityPermutation(&permutation) ? 0 : transposeCost(&result, &permutation);
}

static bool isNet(const Collector *collector, MlirValue value) {
  return pointerMapGet(&collector->nets, value.ptr) >= 0;
}

// A constant is no net: it is permuted for free.
static void addNet(Collector *collector, MlirValue value) {
  Region *region = collector->region;
  Net net = {.value = value};
  Constant constant;
  if (isNet(collector, value) || constantOf(value, &constant) || !tensorOf(value, &net.tensor) ||
      net.tensor.element == ElementOther)
    return;
  pointerMapSet(collector->arena, &collector->nets, value.ptr, region->nets.count);
  LIST_PUSH(collector->arena, region->nets, net);
}

// The op's index among the members, or -1 if it cannot be one.
static int addMember(Collector *collector, MlirOperation op) {
  Region *region = collector->region;
  int index = pointerMapGet(&collector->members, op.ptr);
  if (index >= 0 || !inSameBlock(op, collector->root) ||
      !canRelayout(op, &region->toNew, region->windows))
    return index;
  index = region->members.count;
  pointerMapSet(collector->arena, &collector->members, op.ptr, index);
  LIST_PUSH(collector->arena, region->members, ((Member){op, false}));
  for (int i = 0; i < dataOperandCount(op); i++)
    addNet(collector, opOperand(op, i));
  if (opKind(op) != OpArgmax)
    addNet(collector, opResult(op));
  return index;
}

static PinKind transposePin(const Region *region, const Net *net, MlirOperation op, bool produces) {
  Permutation permutation;
  Tensor input;
  if (!permutationOf(op, &permutation) || !tensorOf(opOperand(op, 0), &input))
    return PinOld;
  if (!permutationsEqual(&permutation, produces ? &region->toOld : &region->toNew))
    return actsAsReshape(&input.shape, &permutation) ? PinOld : PinComposes;
  Tensor permuted = permuteTensor(&net->tensor, &region->toNew);
  MlirValue farSide = produces ? opOperand(op, 0) : opResult(op);
  return mlirTypeEqual(mlirValueGetType(farSide), typeOfTensor(&permuted)) ? PinNew : PinOld;
}

static bool regroupPin(const Region *region, const Pin *pin, Regrouping *regrouping) {
  Permutation own;
  Tensor input, result;
  if (!permutationOf(pin->transpose, &own) || !tensorOf(opOperand(pin->transpose, 0), &input) ||
      !tensorOf(opResult(pin->transpose), &result) || dynamicAxisCount(&result.shape) > 1 ||
      actsAsReshape(&input.shape, &own))
    return false;
  return pin->operand < 0 ? planRegrouping(&own, pin->op, &region->toNew, regrouping)
                          : planRegrouping(&region->toOld, pin->op, &own, regrouping);
}

static PinKind reshapePin(const Collector *collector, Pin *pin) {
  MlirValue between = pin->operand < 0 ? opOperand(pin->op, 0) : opResult(pin->op);
  pin->transpose = pin->operand < 0 ? definingOp(between) : onlyUser(between);
  Regrouping *regrouping = ARENA_NEW(collector->arena, Regrouping, 1);
  pin->regrouping = regrouping;
  return hasOneUse(between) && regroupPin(collector->region, pin, regrouping) ? PinComposes
                                                                              : PinOld;
}

static Pin pinOf(Collector *collector, const Net *net, MlirOperation op, int operand) {
  Pin pin = {op, operand, PinOld, -1, op, NULL};
  OpKind kind = opKind(op);
  if (kind == OpTranspose)
    pin.kind = transposePin(collector->region, net, op, operand < 0);
  else if (kind == OpReshape)
    pin.kind = reshapePin(collector, &pin);
  else if (kind != OpUnknown && (operand < 0 ? kind != OpArgmax : operand < dataOperandCount(op)))
    pin.member = addMember(collector, op);
  if (pin.member >= 0)
    pin.kind = PinMember;
  return pin;
}

// A transpose with both ends in the region must stay as it is, and so must one after another.
static void fixInnerTransposes(const Collector *collector, Net *net) {
  Pin *producer = &net->producer;
  if (producer->kind == PinNew || producer->kind == PinComposes) {
    MlirOperation before = opProducer(producer->transpose, 0);
    if (isNet(collector, opOperand(producer->transpose, 0)) ||
        (opKind(before) == OpReshape && isNet(collector, opOperand(before, 0))))
      producer->kind = PinOld;
  }
  for (int i = 0; i < net->users.count; i++) {
    Pin *user = &net->users.items[i];
    if ((user->kind == PinComposes && producer->kind == PinComposes) ||
        ((user->kind == PinNew || user->kind == PinComposes) &&
         isNet(collector, opResult(user->transpose))))
      user->kind = PinOld;
  }
}

static void collect(Collector *collector, MlirValue seed) {
  Region *region = collector->region;
  addNet(collector, seed);
  for (int i = 0; i < region->nets.count; i++) {
    Net net = region->nets.items[i]; // a copy, as the list grows meanwhile
    net.producer = pinOf(collector, &net, definingOp(net.value), -1);
    FOR_EACH_USE(use, net.value) {
      Pin pin = pinOf(collector, &net, mlirOpOperandGetOwner(use),
                      (int)mlirOpOperandGetOperandNumber(use));
      LIST_PUSH(collector->arena, net.users, pin);
    }
    region->nets.items[i] = net;
  }
  for (int i = 0; i < region->nets.count; i++)
    fixInnerTransposes(collector, &region->nets.items[i]);
}

static const Pin *pinAt(const Net *net, int index) {
  return index == net->users.count ? &net->producer : &net->users.items[index];
}

// Members are nodes 0, 1, ...; the source side is the new layout. Each net is an edge that all
// its pins enter and leave, so it is cut exactly if they are not all on one side.
static void chooseFlips(Arena *arena, Region *region) {
  FlowGraph graph = {.arena = arena};
  for (int i = 0; i < region->members.count; i++)
    flowAddNode(&graph, false, false);
  for (int i = 0; i < region->members.count; i++) {
    int64_t cost = exitCost(region, region->members.items[i].op);
    if (cost > 0)
      flowAddEdge(&graph, i, flowAddNode(&graph, false, true), cost);
  }
  for (int i = 0; i < region->nets.count; i++) {
    const Net *net = &region->nets.items[i];
    int in = flowAddNode(&graph, false, false), out = flowAddNode(&graph, false, false);
    flowAddEdge(&graph, in, out, transposeCost(&net->tensor, &region->toNew));
    for (int j = 0; j <= net->users.count; j++) {
      const Pin *pin = pinAt(net, j);
      graph.nodes.items[in].source |= pin->kind == PinNew;
      graph.nodes.items[out].sink |= pin->kind == PinOld;
      if (pin->kind == PinMember) {
        flowAddEdge(&graph, pin->member, in, UNCUTTABLE);
        flowAddEdge(&graph, out, pin->member, UNCUTTABLE);
      }
    }
  }
  flowCut(&graph);
  for (int i = 0; i < region->members.count; i++)
    region->members.items[i].flipped = graph.nodes.items[i].onSourceSide;
}

void planRegion(Matcher *matcher, MlirValue seed, Region *region) {
  Collector collector = {.region = region, .arena = matcher->scratch, .root = matcher->root};
  collect(&collector, seed);
  if (region->members.count > 0)
    chooseFlips(matcher->scratch, region);
}

bool pinIsFlipped(const Region *region, const Pin *pin) {
  return pin->kind == PinMember && region->members.items[pin->member].flipped;
}

bool netChanges(const Region *region, const Net *net) {
  for (int i = 0; i <= net->users.count; i++)
    if (pinIsFlipped(region, pinAt(net, i)))
      return true;
  return false;
}

bool netIsCut(const Region *region, const Net *net) {
  for (int i = 0; i <= net->users.count; i++) {
    const Pin *pin = pinAt(net, i);
    if (pin->kind == PinOld || (pin->kind == PinMember && !pinIsFlipped(region, pin)))
      return true;
  }
  return false;
}
