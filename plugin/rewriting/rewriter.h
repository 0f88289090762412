// The only way for a rule to change the graph. It keeps the worklist informed, removes what a
// rewrite leaves dead, and owns the blobs of the large constants that it made.
#ifndef TENSORMORPH_REWRITING_REWRITER_H
#define TENSORMORPH_REWRITING_REWRITER_H

#include "plugin/ir/clamp.h"
#include "plugin/ir/elements.h"
#include "plugin/ir/uses.h"
#include "plugin/rewriting/sketch.h"

// Up to this size, each user of a shared constant may get a copy.
enum { SmallConstantBytes = 4096 };

typedef struct {
  Builder at;
  Arena *scratch;  // cleared after each rewrite
  Arena *lasting;  // cleared after the function
  Sketch *journal; // if set, receives the ops that are created and erased

  OpList touched; // to be visited again
  OpList maybeDead;
  OpList erased; // out of their block, but not yet destroyed, so that lists may still name them

  const char *blobPrefix;
  PointerMap blobs; // the resource attributes that we made or share
  MlirType shapeTypes[(2 * MaxRank) + 1];
} Rewriter;

// New ops go before the root of the match, unless one of these says otherwise.
void insertBefore(Rewriter *rewriter, MlirOperation op);
void insertAfter(Rewriter *rewriter, MlirValue value);

MlirValue createOp(Rewriter *rewriter, OpKind kind, MlirType type, const MlirValue *operands,
                   int operandCount, const Attribute *attributes, int attributeCount);

// A copy of the op, attributes and all, with another result type and other leading operands.
MlirValue createCopy(Rewriter *rewriter, MlirOperation op, MlirType type, const MlirValue *operands,
                     int operandCount);

// These take over the elements, which must come from the scratch arena.
MlirValue createConstant(Rewriter *rewriter, const Elements *elements);
// For another form of the constant `source`. All its users get the same one.
MlirValue createVariant(Rewriter *rewriter, MlirValue source, const Elements *elements);

// A readable constant in another shape, without a copy.
bool canShareBytes(MlirValue constant, const Tensor *reshaped);
MlirValue createReshapedConstant(Rewriter *rewriter, MlirValue constant, const Tensor *reshaped);

MlirAttribute denseAttribute(Arena *arena, const Constant *constant);
MlirValue createSplat(Rewriter *rewriter, const Tensor *tensor, double value);
// Of the shape [1], as zero points are.
MlirValue createScalar(Rewriter *rewriter, Element element, double value);
MlirValue createCast(Rewriter *rewriter, MlirValue input, Element element);
Tensor retyped(const Rewriter *rewriter, Tensor tensor, Element element);
MlirValue createShape(Rewriter *rewriter, const int64_t *values, int count);

// The type may have one dynamic axis.
MlirValue createReshape(Rewriter *rewriter, MlirValue input, MlirType type);
MlirValue createTranspose(Rewriter *rewriter, MlirValue input, const Permutation *permutation,
                          MlirType type);
MlirValue createMul(Rewriter *rewriter, MlirValue a, MlirValue b, MlirType type);
MlirValue createClamp(Rewriter *rewriter, MlirValue input, const Clamp *clamp, MlirType type);

// The bytes of a constant that this rewriter made and only one op uses; they may be changed.
bool exclusiveElements(Rewriter *rewriter, MlirValue value, Elements *elements);

void replaceOperand(Rewriter *rewriter, MlirOperation op, int index, MlirValue value);
void replaceAttribute(Rewriter *rewriter, MlirOperation op, const char *name, MlirAttribute value);
void replaceIntegers(Rewriter *rewriter, MlirOperation op, const char *name, const int64_t *values,
                     int count);
void replaceOp(Rewriter *rewriter, MlirOperation op, MlirValue value);

// Replaces the op by a reshape of the value. If its user is a reshape, that one does the work.
void replaceByReshape(Rewriter *rewriter, MlirOperation op, MlirValue value);

// Sends every use of the original to `derived`, but for that of the op that makes `derived`.
void interpose(Rewriter *rewriter, MlirValue original, MlirValue derived);

// Gives an op that absorbed others the location of them all.
void markAbsorbing(Rewriter *rewriter, MlirOperation op);

// The ops of a deep graph do not fit in the cache, so loops over them ask this far ahead.
enum { PrefetchDistance = 16 };

// An op's results lie just before it, and its operands after it.
static inline void prefetchOp(MlirOperation op) {
  for (int offset = -16; offset < 176; offset += 64)
    __builtin_prefetch((const char *)op.ptr + offset);
}

// For the driver.
bool isErased(MlirOperation op);
void eraseOp(Rewriter *rewriter, MlirOperation op);
void releaseBytes(Rewriter *rewriter, MlirOperation op);
void eraseDeadOps(Rewriter *rewriter);
void destroyErasedOps(Rewriter *rewriter);

#endif
