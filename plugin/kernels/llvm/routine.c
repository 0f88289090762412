#include "plugin/kernels/llvm/routine.h"

#include "plugin/ir/uses.h"
#include "plugin/kernels/llvm/function.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

Routines routinesOf(MlirOperation module) {
  MlirContext context = mlirOperationGetContext(module);
  Builder end = {context, bodyOf(module), {NULL}, mlirOperationGetLocation(module)};
  return (Routines){.module = end,
                    .at = end,
                    .i1 = mlirIntegerTypeGet(context, 1),
                    .i8 = mlirIntegerTypeGet(context, 8),
                    .i32 = mlirIntegerTypeGet(context, 32),
                    .i64 = mlirIntegerTypeGet(context, 64),
                    .pointer = mlirLLVMPointerTypeGet(context, 0)};
}

static int parameterCount(const Prototype *prototype) {
  int count = 0;
  while (count < COUNT_OF(prototype->parameters) && !mlirTypeIsNull(prototype->parameters[count]))
    count++;
  return count;
}

static MlirOperation addSymbol(const Routines *r, const char *kind, const char *name) {
  MlirOperation op = buildRegionOp(&r->module, kind, NULL, 0, (MlirBlock){NULL});
  setAttribute(op, "sym_name", mlirStringAttrGet(r->module.context, stringRef(name)));
  return op;
}

void declareEarly(const Routines *r, const char *name, Prototype prototype, bool barePointers) {
  MlirContext context = r->module.context;
  MlirOperation function = addSymbol(r, "func.func", name);
  MlirType type = mlirFunctionTypeGet(context, parameterCount(&prototype), prototype.parameters,
                                      !mlirTypeIsNull(prototype.result), &prototype.result);
  setAttribute(function, "function_type", mlirTypeAttrGet(type));
  setAttribute(function, "sym_visibility", mlirStringAttrGet(context, stringRef("private")));
  if (barePointers)
    setAttribute(function, "llvm.bareptr", mlirUnitAttrGet(context));
}

bool dropDeclaration(const Routines *r, const char *name) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirBlockGetParentOperation(r->module.block));
  MlirOperation old = mlirSymbolTableLookup(symbols, stringRef(name));
  bool declared = opIs(old, "llvm.func") && mlirBlockIsNull(bodyOf(old));
  if (declared)
    mlirSymbolTableErase(symbols, old);
  mlirSymbolTableDestroy(symbols);
  return declared || mlirOperationIsNull(old) ||
         fail(mlirOperationGetLocation(old),
              "compiled code needs the C library's '%s': rename this one", name);
}

static MlirOperation addFunction(const Routines *r, const char *name, const Prototype *prototype) {
  MlirType result = mlirTypeIsNull(prototype->result) ? mlirLLVMVoidTypeGet(r->module.context)
                                                      : prototype->result;
  MlirType type =
      mlirLLVMFunctionTypeGet(result, parameterCount(prototype), prototype->parameters, false);
  MlirOperation function = addSymbol(r, "llvm.func", name);
  setAttribute(function, "function_type", mlirTypeAttrGet(type));
  return function;
}

void declareRoutine(const Routines *r, const char *name, Prototype prototype) {
  addFunction(r, name, &prototype);
}

static MlirBlock appendBlock(const Routines *r, MlirRegion region, const Prototype *prototype) {
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  for (int i = 0; i < parameterCount(prototype); i++)
    mlirBlockAddArgument(block, prototype->parameters[i], r->module.location);
  mlirRegionAppendOwnedBlock(region, block);
  return block;
}

static void enter(Routines *r, MlirOperation op, const Prototype *prototype) {
  r->at = r->module;
  r->at.block = appendBlock(r, mlirOperationGetRegion(op, 0), prototype);
}

MlirOperation beginRoutine(Routines *r, const char *name, MlirLLVMLinkage linkage,
                           Prototype prototype) {
  MlirOperation function = addFunction(r, name, &prototype);
  setAttribute(function, "linkage", mlirLLVMLinkageAttrGet(r->module.context, linkage));
  enter(r, function, &prototype);
  return function;
}

MlirOperation beginGlobal(Routines *r, const char *name, MlirLLVMLinkage linkage, MlirType type,
                          MlirAttribute value) {
  MlirOperation global = addSymbol(r, "llvm.mlir.global", name);
  setAttribute(global, "global_type", mlirTypeAttrGet(type));
  setAttribute(global, "linkage", mlirLLVMLinkageAttrGet(r->module.context, linkage));
  if (!mlirAttributeIsNull(value))
    setAttribute(global, "value", value);
  else if (linkage != MlirLLVMLinkageExternal)
    enter(r, global, &(Prototype){0});
  return global;
}

void hideSymbol(MlirOperation definition) {
  enum { Hidden = 1 };
  MlirType i64 = mlirIntegerTypeGet(mlirOperationGetContext(definition), 64);
  setAttribute(definition, "visibility_", mlirIntegerAttrGet(i64, Hidden));
}

MlirBlock addBlock(const Routines *r, Prototype prototype) {
  return appendBlock(r, mlirBlockGetParentRegion(r->at.block), &prototype);
}

MlirValue blockArgument(const Routines *r, int index) {
  return mlirBlockGetArgument(r->at.block, index);
}

MlirValue llvmInteger(const Routines *r, MlirType type, int64_t value) {
  Attribute attribute = {"value", mlirIntegerAttrGet(type, value)};
  return opResult(buildOp(&r->at, "llvm.mlir.constant", type, NULL, 0, &attribute, 1));
}

MlirValue llvmZero(const Routines *r, MlirType type) {
  return opResult(buildOp(&r->at, "llvm.mlir.zero", type, NULL, 0, NULL, 0));
}

MlirValue llvmAddressOf(const Routines *r, const char *name) {
  Attribute symbol = {"global_name", mlirFlatSymbolRefAttrGet(r->at.context, stringRef(name))};
  return opResult(buildOp(&r->at, "llvm.mlir.addressof", r->pointer, NULL, 0, &symbol, 1));
}

MlirValue llvmConvert(const Routines *r, const char *op, MlirValue value, MlirType type) {
  return opResult(buildOp(&r->at, op, type, &value, 1, NULL, 0));
}

MlirValue llvmBinary(const Routines *r, const char *op, MlirValue a, MlirValue b) {
  return opResult(buildOp(&r->at, op, mlirValueGetType(a), (MlirValue[]){a, b}, 2, NULL, 0));
}

MlirValue llvmCompare(const Routines *r, Predicate predicate, MlirValue a, MlirValue b) {
  Attribute attribute = {"predicate", mlirIntegerAttrGet(r->i64, predicate)};
  return opResult(buildOp(&r->at, "llvm.icmp", r->i1, (MlirValue[]){a, b}, 2, &attribute, 1));
}

MlirValue llvmIsZero(const Routines *r, MlirValue value) {
  return llvmCompare(r, Equal, value, llvmZero(r, mlirValueGetType(value)));
}

MlirValue llvmSelect(const Routines *r, MlirValue condition, MlirValue a, MlirValue b) {
  MlirValue operands[] = {condition, a, b};
  return opResult(buildOp(&r->at, "llvm.select", mlirValueGetType(a), operands, 3, NULL, 0));
}

MlirValue llvmElement(const Routines *r, MlirValue array, MlirType element, MlirValue index) {
  const int32_t isOperand = INT32_MIN;
  Attribute attributes[] = {
      {"elem_type", mlirTypeAttrGet(element)},
      {"rawConstantIndices", mlirDenseI32ArrayGet(r->at.context, 1, &isOperand)}};
  return opResult(buildOp(&r->at, "llvm.getelementptr", r->pointer, (MlirValue[]){array, index}, 2,
                          attributes, COUNT_OF(attributes)));
}

MlirValue llvmLoad(const Routines *r, MlirValue address, MlirType type) {
  return opResult(buildOp(&r->at, "llvm.load", type, &address, 1, NULL, 0));
}

void llvmStore(const Routines *r, MlirValue address, MlirValue value) {
  buildOp(&r->at, "llvm.store", r->none, (MlirValue[]){value, address}, 2, NULL, 0);
}

MlirValue llvmCall(const Routines *r, const char *callee, MlirType result,
                   const MlirValue *arguments, int count) {
  MlirContext context = r->at.context;
  Attribute attributes[] = {
      {"callee", mlirFlatSymbolRefAttrGet(context, stringRef(callee))},
      {"operandSegmentSizes", mlirDenseI32ArrayGet(context, 2, (int32_t[]){count, 0})},
      {"op_bundle_sizes", mlirDenseI32ArrayGet(context, 0, NULL)}};
  MlirOperation call =
      buildOp(&r->at, "llvm.call", result, arguments, count, attributes, COUNT_OF(attributes));
  return mlirTypeIsNull(result) ? (MlirValue){NULL} : opResult(call);
}

// Returns the number of the edge's arguments.
static int32_t addEdge(MlirOperationState *state, const Edge *edge) {
  int32_t count = 0;
  for (; count < COUNT_OF(edge->arguments) && !mlirValueIsNull(edge->arguments[count]); count++)
    mlirOperationStateAddOperands(state, 1, &edge->arguments[count]);
  mlirOperationStateAddSuccessors(state, 1, &edge->block);
  return count;
}

void llvmJump(const Routines *r, Edge to) {
  MlirOperationState state = mlirOperationStateGet(stringRef("llvm.br"), r->at.location);
  addEdge(&state, &to);
  mlirBlockAppendOwnedOperation(r->at.block, mlirOperationCreate(&state));
}

void llvmBranch(const Routines *r, MlirValue condition, Edge ifTrue, Edge ifFalse) {
  MlirOperationState state = mlirOperationStateGet(stringRef("llvm.cond_br"), r->at.location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  int32_t segments[3] = {1};
  segments[1] = addEdge(&state, &ifTrue);
  segments[2] = addEdge(&state, &ifFalse);
  MlirOperation branch = mlirOperationCreate(&state);
  setAttribute(branch, "operandSegmentSizes", mlirDenseI32ArrayGet(r->at.context, 3, segments));
  mlirBlockAppendOwnedOperation(r->at.block, branch);
}

void llvmReturn(const Routines *r, MlirValue valueOrNull) {
  buildOp(&r->at, "llvm.return", r->none, &valueOrNull, !mlirValueIsNull(valueOrNull), NULL, 0);
}
