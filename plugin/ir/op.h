// Short forms of the C API for reading and creating ops.
#ifndef TENSORMORPH_IR_OP_H
#define TENSORMORPH_IR_OP_H

#include "plugin/support/arena.h"
#include "plugin/support/numbers.h"
#include "plugin/support/text.h"
#include <mlir-c/IR.h>
#include <stdbool.h>
#include <stdint.h>

// Where new ops go: before an op, or at the end of the block if `before` is null.
typedef struct {
  MlirContext context;
  MlirBlock block;
  MlirOperation before;
  MlirLocation location;
} Builder;

typedef struct {
  const char *name;
  MlirAttribute value;
} Attribute;

MlirStringRef stringRef(const char *text);

// For the C API's print functions, with a Text as the user data.
void textAppendCallback(MlirStringRef chunk, void *text);

// The name lives as long as the context.
const char *opName(MlirOperation op);
bool opIs(MlirOperation op, const char *name);

bool isTosa(MlirOperation op);

// An op of arith or math on ranked tensors. Unlike TOSA's, it does not broadcast.
bool isUpstreamElementwise(MlirOperation op);

// Appends a front end's name for the layer, or else a file, line and column.
void describeLocation(Arena *arena, MlirLocation location, Text *text);
// Without the file's folder, so that compiled code is the same wherever it was built.
void describeLocationInCode(Arena *arena, MlirLocation location, Text *text);

// Null for a block argument.
MlirOperation definingOp(MlirValue value);

// Null if the op has no such attribute.
MlirAttribute opAttribute(MlirOperation op, const char *name);
int64_t opInteger(MlirOperation op, const char *name);
bool opFlag(MlirOperation op, const char *name);

// Copies a dense i32 or i64 array attribute and returns its length, or -1 if it does not fit.
int opIntegers(MlirOperation op, const char *name, int64_t *values, int capacity);

// Whether an enum attribute is present and has this case, such as "IGNORE".
bool opEnumIs(MlirOperation op, const char *name, const char *enumCase);

typedef LIST_OF(MlirOperation) OpList;
typedef LIST_OF(MlirValue) ValueList;

// The ops of that name within `root`, or all for a null name; inner ops before outer ones.
OpList collectOps(Arena *arena, MlirOperation root, const char *name);

Builder builderBefore(MlirOperation op);

// Inserts an op with one result, or none if `result` is null. Nothing verifies it.
MlirOperation buildOp(const Builder *builder, const char *name, MlirType result,
                      const MlirValue *operands, int operandCount, const Attribute *attributes,
                      int attributeCount);

// Reports a printf-style error. Returns false, for `return fail(...)`.
__attribute__((format(printf, 2, 3))) bool fail(MlirLocation location, const char *format, ...);

// These report, from errno, why the file that an option names could not be used. They return false.
bool failToRead(MlirLocation location, const char *option, const char *path);
bool failToWrite(MlirLocation location, const char *option, const char *path);

#endif
