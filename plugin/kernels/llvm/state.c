#include "plugin/kernels/llvm/state.h"

#include "plugin/ir/constant.h"
#include "plugin/ir/uses.h"
#include "plugin/kernels/emit/cells.h"
#include "plugin/kernels/emit/emit.h"
#include "plugin/kernels/llvm/function.h"
#include "plugin/kernels/llvm/routine.h"
#include "plugin/kernels/read/read.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define BLOCK "tensormorph.variables"
#define ASK "tensormorph.state"
#define BYTES "tensormorph.state_bytes"

typedef struct {
  MlirOperation op;
  Tensor tensor;
  int64_t offset;
  MlirAttribute initial; // null for zeros

  // Within the current function.
  bool reached, scattered, written; // scattered: accessed elsewhere than in its own block
  MlirValue memref, current;
} Variable;

typedef struct {
  Arena *arena;
  LIST_OF(Variable) variables;
  PointerMap positions; // by name
  MlirType block;       // its first byte says whether the initial values are in place
  bool hasInitialValues;
} State;

static MlirValue build(const Builder *at, const char *name, MlirType type, MlirValue operand,
                       const char *flag) {
  Attribute attribute = {flag, mlirUnitAttrGet(at->context)};
  return opResult(buildOp(at, name, type, &operand, 1, &attribute, flag != NULL));
}

static bool isZeros(MlirAttribute values) {
  Constant constant;
  if (!storedConstantOfAttribute(values, &constant) || !constantIsUniform(&constant))
    return false;
  for (int i = 0; i < storedBytes(&constant.tensor); i++)
    if (((const char *)constant.data)[i] != 0)
      return false;
  return true;
}

// False for a type that has no buffer of known size. Stock lowering then keeps the variable.
static bool readVariable(MlirOperation op, Variable *variable) {
  MlirAttribute sizes = opAttribute(op, "var_shape"), initial = opAttribute(op, "initial_value");
  MlirType element = mlirTypeAttrGetValue(opAttribute(op, "type"));
  int64_t rank = mlirElementsAttrGetNumElements(sizes);
  Tensor *tensor = &variable->tensor;
  *tensor = (Tensor){{.rank = (int)smaller(rank, MaxRank)}, elementOf(element), element};
  for (int axis = 0; axis < tensor->shape.rank; axis++)
    tensor->shape.sizes[axis] = (int64_t)mlirDenseElementsAttrGetIndexValue(sizes, axis);
  variable->op = op;
  variable->initial =
      mlirAttributeIsNull(initial) || isZeros(initial) ? mlirAttributeGetNull() : initial;
  return rank <= MaxRank && elementCount(&tensor->shape) > 0 &&
         elementCount(&tensor->shape) < INT64_C(1) << 36 &&
         (tensor->element != ElementOther || mlirTypeIsAF64(element)) &&
         (mlirAttributeIsNull(variable->initial) ||
          mlirTypeEqual(mlirAttributeGetType(initial), typeOfTensor(tensor)));
}

static Variable *variableOf(const State *state, MlirOperation op) {
  if (!opIs(op, "tosa.variable_read") && !opIs(op, "tosa.variable_write"))
    return NULL;
  int position = pointerMapGet(&state->positions, opAttribute(op, "name").ptr);
  return position < 0 ? NULL : &state->variables.items[position];
}

static MlirValue viewOf(const Builder *at, MlirValue block, const Variable *variable) {
  MlirValue operands[] = {block, indexConstant(at, variable->offset)};
  MlirType type = memrefType(&variable->tensor.shape, variable->tensor.elementType);
  return opResult(buildOp(at, "memref.view", type, operands, 2, NULL, 0));
}

static void copyInto(const Builder *at, MlirValue tensor, MlirValue memref) {
  MlirValue from =
      build(at, "bufferization.to_buffer", mlirValueGetType(memref), tensor, "read_only");
  buildOp(at, "memref.copy", (MlirType){NULL}, (MlirValue[]){from, memref}, 2, NULL, 0);
}

static MlirValue constantOp(const Builder *at, MlirAttribute value) {
  return opResult(buildOp(at, "arith.constant", mlirAttributeGetType(value), NULL, 0,
                          &(Attribute){"value", value}, 1));
}

// if (block[0] == 0) { block[0] = 1; copy the initial values; }
static void initializeOnce(const State *state, Builder at, MlirValue block) {
  MlirType byte = mlirShapedTypeGetElementType(state->block),
           flag = mlirIntegerTypeGet(at.context, 1);
  MlirValue stored[] = {constantOp(&at, mlirIntegerAttrGet(byte, 1)), block, indexConstant(&at, 0)};
  MlirValue compared[] = {opResult(buildOp(&at, "memref.load", byte, stored + 1, 2, NULL, 0)),
                          stored[0]};
  Attribute unequal = {"predicate",
                       mlirIntegerAttrGet(mlirIntegerTypeGet(at.context, 64), NotEqual)};
  MlirValue isFresh = opResult(buildOp(&at, "arith.cmpi", flag, compared, 2, &unequal, 1));
  MlirOperationState branch = mlirOperationStateGet(stringRef("scf.if"), at.location);
  mlirOperationStateAddOperands(&branch, 1, &isFresh);
  enterOp(&at, &branch, mlirBlockCreate(0, NULL, NULL), 2);
  buildOp(&at, "memref.store", (MlirType){NULL}, stored, 3, NULL, 0);
  for (int i = 0; i < state->variables.count; i++) {
    const Variable *variable = &state->variables.items[i];
    if (!mlirAttributeIsNull(variable->initial))
      copyInto(&at, constantOp(&at, variable->initial), viewOf(&at, block, variable));
  }
  buildOp(&at, "scf.yield", (MlirType){NULL}, NULL, 0, NULL, 0);
}

static MlirValue castTo(const Builder *at, MlirValue tensor, MlirType type) {
  return mlirTypeEqual(mlirValueGetType(tensor), type)
             ? tensor
             : build(at, "tensor.cast", type, tensor, NULL);
}

static MlirValue readCopy(const Builder *at, const Variable *variable) {
  Attribute segments = {"operandSegmentSizes",
                        mlirDenseI32ArrayGet(at->context, 2, (int32_t[]){0, 0})};
  MlirValue copy = opResult(
      buildOp(at, "memref.alloc", mlirValueGetType(variable->memref), NULL, 0, &segments, 1));
  buildOp(at, "memref.copy", (MlirType){NULL}, (MlirValue[]){variable->memref, copy}, 2, NULL, 0);
  return build(at, "bufferization.to_tensor", typeOfTensor(&variable->tensor), copy, "restrict");
}

// A variable that only one block accesses is read once, and written when the block ends.
static void replaceAccess(Variable *variable, MlirOperation op) {
  Builder at = builderBefore(op);
  MlirType type = typeOfTensor(&variable->tensor);
  if (opIs(op, "tosa.variable_write")) {
    variable->current = castTo(&at, opOperand(op, 0), type);
    if (variable->scattered)
      copyInto(&at, variable->current, variable->memref);
  } else {
    if (variable->scattered)
      variable->current = readCopy(&at, variable);
    else if (mlirValueIsNull(variable->current))
      variable->current = readFromCell(&at, variable->memref, type, variable->written);
    mlirValueReplaceAllUsesOfWith(opResult(op), castTo(&at, variable->current, opResultType(op)));
  }
  mlirOperationDestroy(op);
}

// False if the function has none.
static bool findAccesses(State *state, MlirOperation function, const OpList *ops) {
  bool any = false, calls = !mlirBlockIsNull(mlirBlockGetNextInRegion(bodyOf(function)));
  for (int i = 0; i < ops->count; i++)
    calls |= (opIs(ops->items[i], "func.call") && !*callStandsFor(ops->items[i])) ||
             opIs(ops->items[i], "func.call_indirect");
  for (Variable *v = state->variables.items; v < state->variables.items + state->variables.count;
       v++)
    *v = (Variable){v->op, v->tensor, v->offset, v->initial,
                    .scattered = calls || !hasKernels(v->tensor.element)};
  for (int i = 0; i < ops->count; i++) {
    Variable *variable = variableOf(state, ops->items[i]);
    if (!variable)
      continue;
    any = variable->reached = true;
    variable->scattered |= !mlirOperationEqual(parentOf(ops->items[i]), function);
    variable->written |= opIs(ops->items[i], "tosa.variable_write");
  }
  return any;
}

static void replaceAccesses(State *state, MlirOperation function) {
  OpList ops = collectOps(state->arena, function, NULL);
  if (!findAccesses(state, function, &ops))
    return;
  Builder at = builderBefore(mlirBlockGetFirstOperation(bodyOf(function)));
  Attribute name = {"name", mlirFlatSymbolRefAttrGet(at.context, stringRef(BLOCK))};
  MlirValue block = opResult(buildOp(&at, "memref.get_global", state->block, NULL, 0, &name, 1));
  if (state->hasInitialValues)
    initializeOnce(state, at, block);
  Variable *end = state->variables.items + state->variables.count;
  for (Variable *v = state->variables.items; v < end; v++)
    if (v->reached)
      v->memref = viewOf(&at, block, v);
  for (int i = 0; i < ops.count; i++)
    if (variableOf(state, ops.items[i]))
      replaceAccess(variableOf(state, ops.items[i]), ops.items[i]);
  at = builderBefore(mlirBlockGetTerminator(bodyOf(function)));
  for (Variable *v = state->variables.items; v < end; v++)
    if (v->written && !v->scattered)
      writeToCell(&at, v->current, v->memref);
}

static void declareBlock(MlirOperation module, MlirType type, int64_t bytes, bool linked) {
  Routines r = routinesOf(module);
  MlirContext context = r.module.context;
  MlirAttribute zeros = mlirDenseElementsAttrSplatGet(tensorType(&(Shape){1, {bytes}}, r.i8),
                                                      mlirIntegerAttrGet(r.i8, 0));
  Attribute attributes[] = {{"sym_name", mlirStringAttrGet(context, stringRef(BLOCK))},
                            {"sym_visibility", mlirStringAttrGet(context, stringRef("private"))},
                            {"type", mlirTypeAttrGet(type)},
                            {"alignment", mlirIntegerAttrGet(r.i64, CacheLineBytes)},
                            {"initial_value", zeros}};
  buildOp(&r.module, "memref.global", r.none, NULL, 0, attributes, COUNT_OF(attributes) - linked);
}

int64_t layOutState(Arena *arena, MlirOperation module, bool linked) {
  State state = {.arena = arena};
  OpList declarations = collectOps(arena, module, "tosa.variable");
  int64_t bytes = CacheLineBytes;
  for (int i = 0; i < declarations.count; i++) {
    Variable variable = {.offset = bytes};
    if (!mlirOperationEqual(parentOf(declarations.items[i]), module) ||
        !readVariable(declarations.items[i], &variable))
      continue;
    const Tensor *tensor = &variable.tensor;
    bytes += roundUp(elementCount(&tensor->shape) * storedBytes(tensor), CacheLineBytes);
    state.hasInitialValues |= !mlirAttributeIsNull(variable.initial);
    pointerMapSet(arena, &state.positions, opAttribute(variable.op, "sym_name").ptr,
                  state.variables.count);
    LIST_PUSH(arena, state.variables, variable);
  }
  if (state.variables.count == 0)
    return 0;
  state.block =
      memrefType(&(Shape){1, {bytes}}, mlirIntegerTypeGet(mlirOperationGetContext(module), 8));
  declareBlock(module, state.block, bytes, linked);
  OpList functions = definedFunctions(arena, module);
  for (int i = 0; i < functions.count; i++)
    if (mlirOperationEqual(parentOf(functions.items[i]), module))
      replaceAccesses(&state, functions.items[i]);
  for (int i = 0; i < state.variables.count; i++)
    mlirOperationDestroy(state.variables.items[i].op);
  return bytes;
}

void askForState(Arena *arena, MlirOperation module) {
  Routines r = routinesOf(module);
  MlirAttribute name = mlirFlatSymbolRefAttrGet(r.module.context, stringRef(BLOCK));
  OpList reads = collectOps(arena, module, "memref.get_global");
  for (int i = 0; i < reads.count; i++) {
    if (!mlirAttributeEqual(opAttribute(reads.items[i], "name"), name))
      continue;
    Builder at = builderBefore(reads.items[i]);
    MlirOperation call = buildCall(&at, ASK, opResultType(reads.items[i]), NULL, 0);
    mlirValueReplaceAllUsesOfWith(opResult(reads.items[i]), opResult(call));
    mlirOperationDestroy(reads.items[i]);
  }
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  MlirOperation global = mlirSymbolTableLookup(symbols, stringRef(BLOCK));
  if (!mlirOperationIsNull(global)) {
    declareEarly(&r, ASK, (Prototype){.result = mlirTypeAttrGetValue(opAttribute(global, "type"))},
                 true);
    mlirSymbolTableErase(symbols, global);
  }
  mlirSymbolTableDestroy(symbols);
}

void defineStateBytes(MlirOperation module, int64_t bytes) {
  Routines r = routinesOf(module);
  MlirOperation global =
      beginGlobal(&r, BYTES, MlirLLVMLinkageExternal, r.i64, mlirIntegerAttrGet(r.i64, bytes));
  setAttribute(global, "constant", mlirUnitAttrGet(r.module.context));
  hideSymbol(global);
}
