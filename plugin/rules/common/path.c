#include "plugin/rules/common/path.h"

// Bounds on the search for an activation, to keep it from growing with the graph.
enum { MaxActivationOps = 32, MaxUsesSearched = 64 };

bool isLayoutOp(MlirOperation op) { return opIs(op, "tosa.transpose") || opIs(op, "tosa.reshape"); }

Path pathTo(MlirValue end) {
  Path path = {.end = end, .producer = definingOp(end), .shared = !hasOneUse(end)};
  while (path.length < MaxPathLength && isLayoutOp(path.producer)) {
    MlirValue input = opOperand(path.producer, 0);
    path.ops[path.length++] = path.producer;
    path.producer = definingOp(input);
    path.shared |= !hasOneUse(input);
  }
  return path;
}

int axisAtProducer(const Path *path, int axis) {
  for (int i = 0; i < path->length; i++)
    axis = axisInInput(path->ops[i], axis);
  return axis;
}

MlirOperation nextUser(MlirValue *value, int *axis) {
  MlirOperation user = onlyUser(*value);
  for (int i = 0; i < MaxPathLength && isLayoutOp(user); i++) {
    if (axis)
      *axis = axisInResult(user, *axis);
    *value = opResult(user);
    user = onlyUser(*value);
  }
  return user;
}

enum { ViaUser = 1, ViaOthers = 2 };

// The values that are elementwise functions of the first one, and by which ways they depend on it.
typedef struct {
  MlirValue values[MaxActivationOps];
  int ways[MaxActivationOps];
  int count;
} Cone;

static int waysOf(const Cone *cone, MlirValue value) {
  for (int i = 0; i < cone->count; i++)
    if (mlirValueEqual(cone->values[i], value))
      return cone->ways[i];
  return 0;
}

// Zero unless the op belongs in the cone and is not yet there.
static int waysInto(const Cone *cone, MlirOperation op) {
  if (!opHasTrait(op, TraitElementwise) || waysOf(cone, opResult(op)))
    return 0;
  int ways = 0;
  for (int i = 0; i < dataOperandCount(op); i++) {
    int operandWays = waysOf(cone, opOperand(op, i));
    if (!operandWays && !opHasTrait(pathTo(opOperand(op, i)).producer, TraitConstant))
      return 0;
    ways |= operandWays;
  }
  return ways;
}

bool isPartOfActivation(const Path *path, MlirOperation user) {
  Cone cone = {{path->end, opResult(user)}, {ViaOthers, ViaUser}, 2};
  for (int i = 0; i < cone.count; i++) {
    int searched = 0;
    FOR_EACH_USE(use, cone.values[i]) {
      if (++searched > MaxUsesSearched)
        break;
      MlirOperation op = mlirOpOperandGetOwner(use);
      int ways = waysInto(&cone, op);
      if (ways == (ViaUser | ViaOthers))
        return true;
      if (ways && cone.count < MaxActivationOps) {
        cone.values[cone.count] = opResult(op);
        cone.ways[cone.count++] = ways;
      }
    }
  }
  return false;
}

bool mayClone(Matcher *matcher, const Path *path, MlirOperation user) {
  return !isPartOfActivation(path, user) ||
         refuse(matcher, "the op is part of one activation, which counts as one user");
}

void describeAbsorber(const Path *path, Sketch *sketch) {
  sketch->anchor = path->producer;
  if (!path->shared) {
    sketchChanges(sketch, path->producer);
    return;
  }
  sketchAddsCopy(sketch, path->producer);
  bool stays = false; // the ops after the last fork only move to the clone
  for (int i = 0; i < path->length; i++) {
    stays |= !hasOneUse(opResult(path->ops[i]));
    if (stays)
      sketchAddsCopy(sketch, path->ops[i]);
  }
}

MlirOperation privateProducer(Rewriter *rewriter, const Path *path, MlirOperation user) {
  insertBefore(rewriter, path->producer);
  if (!path->shared)
    return path->producer;
  MlirValue value = createCopy(rewriter, path->producer, opResultType(path->producer), NULL, 0);
  MlirOperation clone = definingOp(value);
  mlirOperationSetLocation(clone, mlirOperationGetLocation(path->producer));
  for (int i = path->length - 1; i >= 0; i--) {
    insertBefore(rewriter, path->ops[i]);
    value = createCopy(rewriter, path->ops[i], opResultType(path->ops[i]), &value, 1);
  }
  replaceOperand(rewriter, user, mlirValueEqual(opOperand(user, 0), path->end) ? 0 : 1, value);
  return clone;
}
