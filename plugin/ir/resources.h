// Constants whose bytes lie in resource blobs. Unlike dense attributes, those can be mapped from a
// file, shared between types, and freed.
#ifndef TENSORMORPH_IR_RESOURCES_H
#define TENSORMORPH_IR_RESOURCES_H

#include "plugin/ir/constant.h"
#include "plugin/ir/op.h"

// Stock lowering misreads small operands, such as multipliers, that are held in resources.
enum { SmallResourceBytes = 256 << 10 };

// Whether elements of this type and size in bytes are better kept in a blob.
bool belongsInBlob(const Tensor *tensor, size_t size);

// The attribute of a tosa.const or arith.constant; null for any other op.
MlirAttribute constantAttribute(MlirOperation op);

// Whether the op is a constant whose blob is elided or shorter than its type.
bool lacksData(MlirOperation op);

// The stored bytes of the constants within `root`, counting shared bytes once.
int64_t distinctConstantBytes(Arena *arena, MlirOperation root);

#endif
