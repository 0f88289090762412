#include "plugin/ir/op.h"

#include "plugin/support/text.h"
#include <errno.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Diagnostics.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

MlirStringRef stringRef(const char *text) { return mlirStringRefCreate(text, strlen(text)); }

// MLIR ends the strings that it interns with a zero byte.
void textAppendCallback(MlirStringRef chunk, void *text) {
  textAppend(text, chunk.data, chunk.length);
}

const char *opName(MlirOperation op) { return mlirIdentifierStr(mlirOperationGetName(op)).data; }

bool opIs(MlirOperation op, const char *name) {
  return !mlirOperationIsNull(op) && strcmp(opName(op), name) == 0;
}

bool isTosa(MlirOperation op) { return strncmp(opName(op), "tosa.", 5) == 0; }

bool isUpstreamElementwise(MlirOperation op) {
  return (strncmp(opName(op), "arith.", 6) == 0 || strncmp(opName(op), "math.", 5) == 0) &&
         mlirOperationGetNumOperands(op) > 0 && mlirOperationGetNumResults(op) == 1 &&
         mlirTypeIsARankedTensor(mlirValueGetType(mlirOperationGetResult(op, 0)));
}

static const char *fileOf(MlirLocation location, bool withFolder) {
  const char *path = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)).data;
  return withFolder || !strchr(path, '/') ? path : strrchr(path, '/') + 1;
}

static void describe(Arena *arena, MlirLocation location, bool withFolder, Text *text) {
  while (mlirLocationIsAFused(location) && mlirLocationFusedGetNumLocations(location) > 0) {
    MlirLocation *parts =
        ARENA_NEW(arena, MlirLocation, mlirLocationFusedGetNumLocations(location));
    mlirLocationFusedGetLocations(location, parts);
    location = parts[0];
  }
  if (mlirLocationIsAName(location))
    textAppendCallback(mlirIdentifierStr(mlirLocationNameGetName(location)), text);
  else if (mlirLocationIsAFileLineColRange(location))
    textFormat(text, "%s:%d:%d", fileOf(location, withFolder),
               mlirLocationFileLineColRangeGetStartLine(location),
               mlirLocationFileLineColRangeGetStartColumn(location));
  else
    mlirLocationPrint(location, textAppendCallback, text);
}

void describeLocation(Arena *arena, MlirLocation location, Text *text) {
  describe(arena, location, true, text);
}

void describeLocationInCode(Arena *arena, MlirLocation location, Text *text) {
  describe(arena, location, false, text);
}

MlirOperation definingOp(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){NULL};
}

MlirAttribute opAttribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, stringRef(name));
}

int64_t opInteger(MlirOperation op, const char *name) {
  return mlirIntegerAttrGetValueInt(opAttribute(op, name));
}

bool opFlag(MlirOperation op, const char *name) {
  MlirAttribute flag = opAttribute(op, name);
  return !mlirAttributeIsNull(flag) && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
}

int opIntegers(MlirOperation op, const char *name, int64_t *values, int capacity) {
  MlirAttribute array = opAttribute(op, name);
  intptr_t count = mlirDenseArrayGetNumElements(array);
  if (count > capacity)
    return -1;
  bool wide = mlirAttributeIsADenseI64Array(array);
  for (intptr_t i = 0; i < count; i++)
    values[i] =
        wide ? mlirDenseI64ArrayGetElement(array, i) : mlirDenseI32ArrayGetElement(array, i);
  return (int)count;
}

// The C API has no getter for enums. They print as #tosa.kind<CASE>.
bool opEnumIs(MlirOperation op, const char *name, const char *enumCase) {
  MlirAttribute attribute = opAttribute(op, name);
  if (mlirAttributeIsNull(attribute))
    return false;
  Text printed = {0};
  mlirAttributePrint(attribute, textAppendCallback, &printed);
  const char *open = strchr(textString(&printed), '<');
  size_t length = strlen(enumCase);
  bool same = open && strncmp(open + 1, enumCase, length) == 0 && open[length + 1] == '>';
  textFree(&printed);
  return same;
}

typedef struct {
  const char *name;
  OpList ops; // without items while they are counted
} Collector;

static MlirWalkResult collect(MlirOperation op, void *data) {
  Collector *collector = data;
  if (collector->name && !opIs(op, collector->name))
    return MlirWalkResultAdvance;
  if (collector->ops.items)
    collector->ops.items[collector->ops.count++] = op;
  else
    collector->ops.capacity++;
  return MlirWalkResultAdvance;
}

// Counts first, so that running out of memory never jumps over the walker's C++ frames.
OpList collectOps(Arena *arena, MlirOperation root, const char *name) {
  Collector collector = {.name = name};
  mlirOperationWalk(root, collect, &collector, MlirWalkPostOrder);
  collector.ops.items = ARENA_NEW(arena, MlirOperation, collector.ops.capacity);
  mlirOperationWalk(root, collect, &collector, MlirWalkPostOrder);
  return collector.ops;
}

Builder builderBefore(MlirOperation op) {
  return (Builder){mlirOperationGetContext(op), mlirOperationGetBlock(op), op,
                   mlirOperationGetLocation(op)};
}

MlirOperation buildOp(const Builder *builder, const char *name, MlirType result,
                      const MlirValue *operands, int operandCount, const Attribute *attributes,
                      int attributeCount) {
  MlirOperationState state = mlirOperationStateGet(stringRef(name), builder->location);
  if (!mlirTypeIsNull(result))
    mlirOperationStateAddResults(&state, 1, &result);
  if (operandCount > 0)
    mlirOperationStateAddOperands(&state, operandCount, operands);
  for (int i = 0; i < attributeCount; i++) {
    MlirIdentifier key = mlirIdentifierGet(builder->context, stringRef(attributes[i].name));
    MlirNamedAttribute named = mlirNamedAttributeGet(key, attributes[i].value);
    mlirOperationStateAddAttributes(&state, 1, &named);
  }
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(builder->block, builder->before, op);
  return op;
}

bool fail(MlirLocation location, const char *format, ...) {
  Text message = {0};
  va_list arguments;
  va_start(arguments, format);
  textFormatList(&message, format, arguments);
  va_end(arguments);
  mlirEmitError(location, message.failed ? "out of memory" : textString(&message));
  textFree(&message);
  return false;
}

static bool failOnFile(MlirLocation at, const char *verb, const char *option, const char *path) {
  char cause[128] = "";
  strerror_r(errno, cause, sizeof cause);
  return fail(at, "%s: cannot %s '%s': %s", option, verb, path, cause);
}

bool failToRead(MlirLocation location, const char *option, const char *path) {
  return failOnFile(location, "read", option, path);
}

bool failToWrite(MlirLocation location, const char *option, const char *path) {
  return failOnFile(location, "write", option, path);
}
